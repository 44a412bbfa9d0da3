package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/convene-go/convene/internal/show/status"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status PLAN",
		GroupID: groupControl,
		Short:   "Show what is done, running, waiting, overdue and absent",
		Long: `Status sums up a plan: what is done, running, waiting and overdue, who is absent,
and the time left. If nothing runs, it reads the journals.` + reachHelp,
		Args: takes(1, 1),
	}
	open, asJSON := clientFlags(cmd), jsonFlag(cmd)
	watch := cmd.Flags().BoolP("watch", "w", false, "refresh every second, until the plan has finished")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, closeAll, err := open(args[0])
		if err != nil {
			return err
		}
		defer closeAll()
		for {
			snapshot, err := client.Glance(cmd.Context())
			if err != nil {
				return err
			}
			s := status.Of(snapshot)
			if !*watch {
				return printResult(cmd, *asJSON, s, (*status.Status).WriteText)
			}
			if err := printFrame(cmd.OutOrStdout(), *asJSON, s); err != nil || s.Finished {
				return err
			}
			time.Sleep(time.Second)
		}
	}
	return cmd
}

// printFrame writes one status of a series: a line of JSON, or text that replaces
// the last on a terminal and follows it elsewhere.
func printFrame(w io.Writer, asJSON bool, s *status.Status) error {
	if asJSON {
		return json.NewEncoder(w).Encode(s)
	}
	const clearScreen = "\x1b[H\x1b[J"
	var frame bytes.Buffer
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		frame.WriteString(clearScreen)
	}
	if err := s.WriteText(&frame); err != nil {
		return err
	}
	_, err := w.Write(append(frame.Bytes(), '\n'))
	return err
}
