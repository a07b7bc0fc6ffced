package content

import (
	"regexp"
	"strings"
	"sync"
)

// repositoryNames matches the top-level names that belong to git, to repository hosts and their CI, and to editors and
// linters. It is a list, because other names that start with a dot are the platform's or tend to hold secrets.
var repositoryNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\.(` + strings.Join([]string{
		`gitignore|gitattributes|gitkeep|mailmap|git-blame-ignore-revs|githooks|husky|pre-commit-config\.yaml`,
		`github|gitlab|gitlab-ci\.yml|gitea|forgejo|bitbucket|azuredevops|azure-pipelines(\.yml)?`,
		`circleci|buildkite|travis\.yml|drone\.yml|woodpecker(\.ya?ml)?|renovaterc(\.json5?)?|mergify\.yml`,
		`editorconfig|vscode|idea|devcontainer(\.json)?|dockerignore|nvmrc|tool-versions|(node|python)-version`,
		`(prettier|eslint|markdownlint|yamllint)[\w.-]*|env\.(example|sample|template)`,
	}, "|") + `)(/|$)`)
})

// IsRepositoryFile reports whether a path, such as .github/workflows/deploy.yml, serves the repository and not the
// agent. Only a git push writes such files, and no model reads them.
func IsRepositoryFile(path string) bool {
	return strings.HasPrefix(path, ".") && repositoryNames().MatchString(path)
}
