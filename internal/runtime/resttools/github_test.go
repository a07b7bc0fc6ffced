package resttools

import (
	"os"
	"testing"

	"github.com/archmax/archmax/internal/spec/openapi"
)

func TestGitHubsPublishedDocument(t *testing.T) {
	data, err := os.ReadFile("../../httpapi/testdata/clients/node_modules/@octokit/openapi/generated/api.github.com.json")
	if err != nil {
		t.Skip("GitHub's document is missing; install it with: npm ci --prefix internal/httpapi/testdata/clients")
	}
	source, err := openapi.Open(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range source.Operations {
		if o.Problem != "" {
			t.Errorf("%s: %s", o.ID, o.Problem)
		}
	}
	text, _, err := source.Keep([]string{"issues/*", "repos/get-content", "repos/upload-release-asset", "markdown/render-raw", "pulls/merge"}, "github.yaml")
	if err != nil || len(source.Operations) < 1000 || source.BaseURL != "https://api.github.com" {
		t.Fatal(len(source.Operations), source.BaseURL, err)
	}
	s := newShop(t, string(text), "")
	const repo = `{"owner":"orchard","repo":"trees",`
	s.has(s.sent("issues_create", repo+`"body":{"title":"Blight","labels":["bug",{"name":"urgent"}],"milestone":null}}`), "POST /v2/repos/orchard/trees/issues\n",
		"Accept: application/json\n", "Authorization: Bearer "+testSecret, "Idempotency-Key: k-1", `{"labels":["bug",{"name":"urgent"}],"milestone":null,"title":"Blight"}`)
	s.has(s.sent("issues_create", repo+`"body":{}}`), "not sent", "title")
	s.has(s.sent("issues_list-for-repo", repo+`"state":"closed","labels":"bug,ui","per_page":5}`), "GET /v2/repos/orchard/trees/issues?state=closed&labels=bug%2Cui&per_page=5\n")
	s.has(s.sent("issues_list-for-repo", repo+`"state":"shut"}`), "not sent", "in state, enum")
	s.has(s.sent("issues_remove-label", repo+`"issue_number":7,"name":"good first issue"}`), "DELETE /v2/repos/orchard/trees/issues/7/labels/good%20first%20issue\n")
	s.has(s.sent("repos_get-content", repo+`"path":"docs/a.md","ref":"main"}`), "GET /v2/repos/orchard/trees/contents/docs%2Fa.md?ref=main\n")
	s.has(s.sent("pulls_merge", repo+`"pull_number":3,"body":{"merge_method":"squash"}}`), "PUT /v2/repos/orchard/trees/pulls/3/merge\n", `{"merge_method":"squash"}`)
	s.has(s.sent("markdown_render-raw", `{"body":"# Hi"}`), "Content-Type: text/plain\n", "\n# Hi")
	s.has(s.sent("repos_upload-release-asset", repo+`"release_id":1,"name":"a.pdf","body":"scratchpad/a.pdf"}`), "/releases/1/assets?name=a.pdf\n", "application/octet-stream", "\n%PDF")
	for name, tool := range s.tools {
		s.has(string(tool.Parameters), `"type":"object"`, "!$ref", "!oneOf", "!allOf", "!nullable")
		s.has(s.sent(name, `{"nothing":1}`), "do not fit")
	}
}
