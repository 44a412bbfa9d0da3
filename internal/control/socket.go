package control

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/journal"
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

// Listen answers on the socket beside the journal that the process holds. Whoever holds a
// journal owns its socket, so hosts may share the folder.
func (s *Server) Listen(journal string) error {
	path := socketPath(journal)
	listener, err := listenSocket(path)
	if err != nil {
		return err
	}
	ctx := s.open
	mine, _ := os.Lstat(path)
	context.AfterFunc(ctx, func() { listener.Close() })
	s.workers.Go(func() {
		defer func() {
			// If the folder has been replaced, the socket there is another process's.
			if now, _ := os.Lstat(path); os.SameFile(mine, now) {
				os.Remove(path)
			}
		}()
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err == nil {
				s.workers.Go(func() { s.answerCall(ctx, conn) })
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
func (s *Server) answerCall(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(socketTimeout))
	// Closing waits only briefly for an answer that is under way.
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(time.Second)) })()
	data, err := io.ReadAll(io.LimitReader(conn, gossip.MaxMessage))
	if err != nil || len(data) == 0 {
		return
	}
	a := &answer{Error: gossip.ErrVersion.Error()}
	if r, err := gossip.Unpack[request](data); err == nil {
		a = s.serve(r)
	}
	_, _ = conn.Write(gossip.Pack(a)) // the client may have gone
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
	if _, err := conn.Write(gossip.Pack(r)); err != nil {
		return nil, err
	}
	if err := conn.CloseWrite(); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(conn, gossip.MaxMessage))
	if err != nil || len(data) == 0 {
		return nil, errNoAnswer
	}
	return gossip.Unpack[answer](data)
}

// RunsAlone reports whether "convene run" is at work in a state folder, so that
// a [Client] needs no transport.
func RunsAlone(stateDir string) bool {
	conn, err := dialSocket(journal.RunPath(stateDir))
	if err == nil {
		conn.Close()
	}
	return err == nil
}
