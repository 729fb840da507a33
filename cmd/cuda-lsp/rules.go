package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/config"
	"cuda-lsp/internal/report"
)

func init() {
	register(newRulesCommand)
	register(newExplainCommand)
}

func newRulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rules",
		Short: "List the rules",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(stdout(), ruleTable(newReport()))
			return err
		},
	}
}

func ruleTable(r report.Report) string {
	width := 0
	for _, rule := range analysis.Rules() {
		width = max(width, len(rule.ID))
	}
	var table strings.Builder
	for _, rule := range analysis.Rules() {
		fix, note := "", ""
		if rule.Fixable {
			fix = "fix"
		}
		if !rule.Default {
			note = r.Paint(report.Faint, " (off by default)")
		}
		fmt.Fprintf(&table, "%s  %-7s  %-3s  %s%s\n", r.Paint(report.Bold, fmt.Sprintf("%-*s", width, rule.ID)), rule.Severity, fix, rule.Summary, note)
	}
	return table.String()
}

func newExplainCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "explain RULE",
		Short:             "Print a rule's page: wrong, right, why, and exceptions",
		Example:           "  cuda-lsp explain unchecked-launch",
		ValidArgsFunction: completeRules,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("explain takes the id of one rule; `cuda-lsp rules` lists them")
			}
			rule, err := config.FindRule(args[0])
			if err != nil {
				return err
			}
			_, err = io.WriteString(stdout(), stylePage(newReport(), rule.Page))
			return err
		},
	}
}

// stylePage sets off the headings and code of a Markdown page at a terminal, and elsewhere leaves it as it is.
func stylePage(r report.Report, page string) string {
	if !r.Color {
		return page
	}
	var styled strings.Builder
	inCode := false
	for line := range strings.Lines(page) {
		switch {
		case strings.HasPrefix(line, "```"):
			inCode = !inCode
		case inCode:
			styled.WriteString("    " + line)
		case strings.HasPrefix(line, "#"):
			styled.WriteString(r.Paint(report.Cyan, strings.Trim(line, "# \n")) + "\n")
		default:
			styled.WriteString(line)
		}
	}
	return styled.String()
}

// completeRules completes the last id of a list that is separated by commas.
func completeRules(_ *cobra.Command, _ []string, typed string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, rule := range analysis.Rules() {
		if strings.HasPrefix(earlier+rule.ID, typed) {
			choices = append(choices, cobra.CompletionWithDesc(earlier+rule.ID, rule.Summary))
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
