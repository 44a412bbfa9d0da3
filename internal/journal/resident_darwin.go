package journal

// evict has nothing to do here, where a file's clean pages are not charged to the process.
func evict(uintptr, int64) {}
