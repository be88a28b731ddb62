package main

import "github.com/spf13/cobra"

func (a *app) removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove DB FILE...",
		Short: "Take text back out of a corpus, exactly",
		Long: `Take text back out of a corpus, which is then as if it had never been added.

Nothing changes if any count would become negative, or if the history shows that
a file was already removed. To erase the text from the disk too, run compact.`,
		Example: `  gramdb remove news.db retracted.txt
  gramdb remove news.db last-year/ --once
  gramdb remove lm.db 2gm-0007.gz --corpus web --format web1t`,
	}
	u := &update{app: a, remove: true}
	u.declare(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&u.once, "once", false, "skip a file whose content is not in the corpus")
	flags.BoolVar(&u.force, "force", false, "remove a file even if the history shows it as already removed")
	cmd.MarkFlagsMutuallyExclusive("once", "force")
	// These can only repeat what the corpus has, but let an add be undone by changing one word.
	for _, name := range []string{"order", "tokens", "lowercase", "prose"} {
		flags.Lookup(name).Hidden = true
	}
	return cmd
}
