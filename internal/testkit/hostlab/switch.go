package hostlab

import (
	"os"
	"path/filepath"
	"strconv"
)

// Switch joins spaces to each other and to nothing else. Each has a port that bears its name.
type Switch struct {
	*Space
	dir, names string
}

// NewSwitch returns a switch that keeps its table of names in dir.
func NewSwitch(dir string) (*Switch, error) {
	if err := os.WriteFile(filepath.Join(dir, "nsswitch.conf"), []byte("hosts: files\n"), 0o644); err != nil {
		return nil, err
	}
	space, err := NewSpace()
	if err != nil {
		return nil, err
	}
	if err := space.Shell("ip link add hub up type bridge"); err != nil {
		space.Close()
		return nil, err
	}
	return &Switch{space, dir, "127.0.0.1 localhost\n"}, nil
}

// Plug gives a space a name and an address, which all the switch's spaces then know.
func (s *Switch) Plug(host *Space, name, address string) error {
	s.names += address + " " + name + "\n"
	if err := os.WriteFile(filepath.Join(s.dir, "hosts"), []byte(s.names), 0o644); err != nil {
		return err
	}
	if err := s.Shell("ip link add $1 up master hub type veth peer name eth0 netns $2", name, strconv.Itoa(host.PID)); err != nil {
		return err
	}
	return host.Shell(`hostname $1
		for file in hosts nsswitch.conf; do mount --bind "$3/$file" /etc/$file; done
		ip link set lo up
		ip link set eth0 addrgenmode none
		ip address add $2/24 dev eth0
		ip link set eth0 up`, name, address, s.dir)
}

// Shape limits a host's link in both directions.
func (s *Switch) Shape(host *Space, name string, mbitPerSecond int) error {
	const shape = "tc qdisc add dev $1 root tbf rate $2mbit burst 128k latency 20ms"
	rate := strconv.Itoa(mbitPerSecond)
	if err := host.Shell(shape, "eth0", rate); err != nil {
		return err
	}
	return s.Shell(shape, name, rate)
}

// Cut loses all that a host sends or is sent, and tells neither end.
func (s *Switch) Cut(name string) error { return s.Shell("ip link set $1 nomaster", name) }

// Mend undoes Cut.
func (s *Switch) Mend(name string) error { return s.Shell("ip link set $1 master hub", name) }
