//go:build ci && linux

package viatest

import "regexp"

func (s *storm) start() {
	s.run = s.convene("run", "plan.yaml", "--via", "ssh", "--json", "--log-format", "json")
}

// attend does the operator's part, unless convene is under a fault. It reports whether the run goes on.
func (s *storm) attend() bool {
	if !s.turn.TryLock() {
		return true
	}
	defer s.turn.Unlock()
	if s.run.Gone() {
		return false
	}
	s.resume()
	return true
}

var sidelined = regexp.MustCompile(`"msg":"(\w+) gets no job, because its cleanup failed`)

// resume gives work again to the members whose cleanup has failed, and reports whether there
// were any. A fault that strikes in the middle of a stop may leave it too little time.
func (s *storm) resume() bool {
	news := s.run.Log()[s.read:]
	s.read += len(news)
	found := sidelined.FindAllStringSubmatch(news, -1)
	for _, match := range found {
		if _, err := s.Run("convene", "resume", "plan.yaml", match[1]); err != nil {
			s.T.Error(err)
		}
	}
	s.resumed += len(found)
	return len(found) > 0
}

// finish lets the work run out. Only a failed cleanup is a reason to start again.
func (s *storm) finish() {
	s.beats.Calm()
	if s.run.Wait() != 0 && s.resume() {
		s.start()
	}
}
