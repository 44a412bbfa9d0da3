package main

import "github.com/spf13/cobra"

// commands lists the subcommands in the order of the help.
func commands() []*cobra.Command {
	return []*cobra.Command{
		runCommand(),
		agentCommand(),
		statusCommand(),
		whyCommand(),
		pauseCommand(),
		resumeCommand(),
		abortCommand(),
		nextCommand(),
		reloadCommand(),
		reportCommand(),
		viewCommand(),
		initCommand(),
		inspectCommand(),
		convertCommand(),
		keygenCommand(),
		analyzeCommand(),
		simulateCommand(),
		checkCommand(),
		versionCommand(),
	}
}
