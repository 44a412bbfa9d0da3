package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/cluster/natsnet"
)

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "keygen FILE",
		GroupID: groupFiles,
		Short:   "Write the key that lets agents talk across machines",
		Long: `Keygen writes a new key to FILE, readable only by you. It never overwrites.

Copy that one file to every host and name it in the plan as cluster.key. Agents
then speak mutual TLS and admit only those who hold it. Without a key they use
loopback addresses only. A key does not expire: to replace it, stop every agent
and hand out a new one.`,
		Example: "  convene keygen cluster.pem",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := args[0]
			if path == "-" {
				return errors.New("a key is not printed; give the name of a file, such as cluster.pem")
			}
			switch err := natsnet.WriteKey(path); {
			case errors.Is(err, os.ErrExist):
				return fmt.Errorf("%s already exists, and keygen never overwrites; choose another name, or remove it first", path)
			case err != nil:
				return fmt.Errorf("writing the key: %w", err)
			}
			cmd.PrintErrf("Wrote %s. Keep it secret, copy it to every host, and name it in the plan as cluster.key.\n", path)
			return nil
		},
	}
}
