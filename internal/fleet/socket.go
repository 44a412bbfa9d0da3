package fleet

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"
)

const (
	maxSocketPath = 103 // sun_path has 104 bytes on macOS and 108 on Linux
	socketTimeout = time.Minute
)

// socketPath has a short last element, whatever the agent's name.
func socketPath(journal string) string {
	h := fnv.New64a()
	h.Write([]byte(filepath.Base(journal)))
	return filepath.Join(filepath.Dir(journal), fmt.Sprintf("%016x.sock", h.Sum64()))
}

// shorten passes to use an address for the socket at path, by way of a temporary
// link to its folder if path is too long to be one.
func shorten[T any](path string, use func(*net.UnixAddr) (T, error)) (none T, err error) {
	if len(path) > maxSocketPath {
		folder, err := filepath.Abs(filepath.Dir(path))
		if err != nil {
			return none, err
		}
		parent := os.TempDir()
		if len(parent) > maxSocketPath/2 {
			parent = "/tmp"
		}
		dir, err := os.MkdirTemp(parent, "convene")
		if err != nil {
			return none, err
		}
		defer os.RemoveAll(dir)
		if err := os.Symlink(folder, filepath.Join(dir, "s")); err != nil {
			return none, err
		}
		path = filepath.Join(dir, "s", filepath.Base(path))
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}

func listenSocket(path string) (net.Listener, error) {
	os.Remove(path) // a dead process's
	l, err := shorten(path, func(a *net.UnixAddr) (*net.UnixListener, error) { return net.ListenUnix("unix", a) })
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (f *Fleet) openSocket() error {
	path := socketPath(f.path)
	listener, err := listenSocket(path)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	f.hangUp = func() {
		cancel()
		listener.Close()
		os.Remove(path)
	}
	f.workers.Go(func() {
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err == nil {
				f.workers.Go(func() { f.answerCall(ctx, conn) })
				continue
			}
			select { // out of descriptors, most likely
			case <-ctx.Done():
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	return nil
}

// answerCall serves a connection: one request, one answer.
func (f *Fleet) answerCall(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(socketTimeout))
	// Closing waits only briefly for an answer that is under way.
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(time.Second)) })()
	data, err := io.ReadAll(io.LimitReader(conn, maxMessage))
	if err != nil || len(data) == 0 {
		return
	}
	a := &answer{Error: errVersion.Error()}
	if r, err := unpack[request](data); err == nil {
		a = f.serve(r)
	}
	_, _ = conn.Write(pack(a)) // the client may have gone
}

func dialSocket(journal string) (*net.UnixConn, error) {
	path := socketPath(journal)
	if _, err := os.Lstat(path); err != nil {
		return nil, err
	}
	return shorten(path, func(a *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, a) })
}

// callSocket asks the process that holds a journal.
func callSocket(ctx context.Context, journal string, r *request) (*answer, error) {
	conn, err := dialSocket(journal)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := conn.Write(pack(r)); err != nil {
		return nil, err
	}
	if err := conn.CloseWrite(); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(conn, maxMessage))
	if err != nil || len(data) == 0 {
		return nil, errNoAnswer
	}
	return unpack[answer](data)
}

// RunsAlone reports whether "convene run" is at work in a state folder, so that
// a [Client] needs no transport.
func RunsAlone(stateDir string) bool {
	conn, err := dialSocket(journalPath(stateDir, ""))
	if err == nil {
		conn.Close()
	}
	return err == nil
}
