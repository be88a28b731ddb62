package main

import "github.com/spf13/cobra"

// completionCommand replaces cobra's own, which takes an unknown shell for success.
func completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print a completion script for " + alternatives(shells),
		Example: `  source <(gramdb completion bash)
  gramdb completion zsh > "${fpath[1]}/_gramdb"
  gramdb completion fish > ~/.config/fish/completions/gramdb.fish`,
		Args:      expect(1, 1),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(stdout{}, true)
			case "zsh":
				return root.GenZshCompletion(stdout{})
			case "fish":
				return root.GenFishCompletion(stdout{}, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(stdout{})
			}
			return usagef("no completion for %q: use %s", args[0], alternatives(shells))
		},
	}
}
