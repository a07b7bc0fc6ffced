package httpapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/testenv"
)

func TestConnectionsResolveInTheDraftThenInWhatAncestorsPublished(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const feature, list = billing + "/environments/feature", "items.*.slug+baseUrl+inheritedFrom"
		owner.fork("staging", "main")
		owner.fork("feature", "staging")
		owner.want(200, "PUT "+mainEnv+"/connections/router", llm("https://a.example.com", "key")).is("rates.small.output", "1.6", "version", "1")
		owner.get(mainEnv + "/files/.archmax/connections/router.yml").has("version: 1\nkind: llm\nbaseUrl: https://a.example.com\ncredential: key\n")
		owner.get(feature+"/connections").is(list, "")
		owner.publish(mainEnv)
		owner.get(feature+"/connections").is(list, "router:https://a.example.com:main")
		owner.refused(409, "connection.inherited", "DELETE "+feature+"/connections/router")

		owner.want(200, "PUT "+staging+"/connections/router", llm("https://b.example.com", "key"))
		owner.publish(staging)
		owner.get(feature+"/connections").is(list, "router:https://b.example.com:staging")
		owner.want(204, "DELETE "+staging+"/connections/router")
		owner.get(staging+"/connections").is(list, "router:https://a.example.com:main")
		owner.refused(404, "connection.not_found", "DELETE "+staging+"/connections/none")
	})
}

func TestAConnectionsFileIsCheckedAndKeptAsWritten(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	const put = "PUT " + mainEnv + "/connections/crm"
	const file = "\ufeff# the CRM\r\nversion: 1\r\nkind: mcp\r\nurl: https://example.com/mcp\r\n"
	owner.want(200, put, file, "Content-Type", "application/yaml").is("url", "https://example.com/mcp")
	owner.get(mainEnv + "/files/.archmax/connections/crm.yml").equals(file)

	owner.refused(422, "connection.invalid", put, "version: 1\nkind: mcp\ncommand: sh\n", "Content-Type", "application/yaml").has("never runs one")
	owner.refused(422, "input.invalid", put, `{"kind": "mcp", "command": "sh"}`)
	owner.refused(422, "input.invalid", put, `{"kind": "llm", "baseUrl": "https://example.com", "apiKey": "`+secretMark+`"}`).has("apiKey")
	owner.refused(422, "connection.invalid", put, llm("https://example.com", "Sk_"+secretMark)).has("never the secret")
	owner.refused(422, "connection.invalid", put, llm("https://me:"+secretMark+"@example.com", ""))
	owner.refused(422, "connection.invalid", put, `{"kind": "s3", "endpoint": "https://example.com"}`).is("errors.*.field", "credential bucket")
	owner.refused(422, "connection.invalid", put, `{"version": 2, "kind": "mcp", "url": "https://example.com"}`)
	owner.refused(422, "name.invalid", "PUT "+mainEnv+"/connections/My_CRM", llm("https://example.com", ""))
}

func TestCredentialsAreWrittenAndNeverRead(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const put = "PUT " + mainEnv + "/credentials/key"
		owner.fork("staging", "main")
		owner.want(200, "PUT "+mainEnv+"/connections/router", llm("https://example.com/v1", "key"))
		owner.want(200, put, secret("")).is("warnings.*.code", "credential.origin")
		owner.want(200, put, secret("HTTPS://Example.com:443/v1")).is("origin", "https://example.com", "warnings", "")
		owner.publish(mainEnv)
		owner.get(staging+"/credentials").is("items.*.name+inheritedFrom", "key:main")
		owner.refused(405, "route.method", "GET "+mainEnv+"/credentials/key")
		owner.refused(404, "credential.not_found", "DELETE "+staging+"/credentials/key")

		for _, body := range []string{
			`{"value": ["` + secretMark + `"]}`, `{"value": "` + secretMark, `{"secret": "` + secretMark + `"}`, secretMark,
			`{"value": "` + secretMark + `\nsecond line"}`, `{"value": " "}`, secret(secretMark), secret("ftp://example.com"),
		} {
			owner.want(422, put, body)
		}
		owner.want(413, put, object("value", strings.Repeat(secretMark, 3000)))
		owner.get("/audit")

		if objects := owner.clone().git("cat-file", "--batch-all-objects", "--batch"); strings.Contains(objects, secretMark) || !strings.Contains(objects, "credential: key") {
			t.Error("the repository must have the credential's name, and not its value")
		}
		if tables := owner.world.tables(); strings.Contains(tables, secretMark) || strings.Contains(tables, owner.key) {
			t.Error("the database has a secret in the clear")
		}
		owner.want(204, "DELETE "+mainEnv+"/credentials/key"+confirmed)
		owner.get(staging+"/credentials").is("items", "")
	})
}

func s3Connection(endpoint string) string {
	return object("kind", "s3", "endpoint", endpoint, "bucket", testenv.S3Bucket, "credential", "bucket-keys")
}

func s3Keys(origin string) string {
	return object("value", testenv.S3KeyID+":"+testenv.S3Secret, "origin", origin)
}

// mountArchive gives main a mount with three files.
func (u *user) mountArchive() (endpoint string) {
	endpoint, prefix := testenv.S3(u.world.t)
	bucket, err := blob.OpenBucket(blob.BucketAddress{Endpoint: endpoint, Name: testenv.S3Bucket, Prefix: prefix})
	check(u.t, err)
	for _, key := range []string{"in/a.txt", "in/b c/d.txt", "in/e.txt", "input.txt"} {
		check(u.t, bucket.Put(context.Background(), key, strings.NewReader("at "+key), -1))
	}
	u.want(200, "PUT "+mainEnv+"/connections/bucket", s3Connection(endpoint))
	u.want(200, "PUT "+mainEnv+"/credentials/bucket-keys", s3Keys(endpoint))
	u.want(200, "PUT "+mainEnv+"/mounts/archive", object("connection", "bucket", "prefix", prefix+"/in", "readOnly", true))
	return endpoint
}

func TestARemoteMountIsReadLive(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		endpoint := owner.mountArchive()
		owner.publish(mainEnv)
		owner.fork("staging", "main")
		const files = staging + "/mounts/archive/files"
		page := owner.get(files+"?limit=2").is("items.*.path+size", "a.txt:11 b c/d.txt:15")
		owner.get(files+"?cursor="+page.text("next")).is("items.*.path", "e.txt")
		owner.get(files + "/b%20c/d.txt").equals("at in/b c/d.txt")
		owner.refused(404, "file.not_found", "GET "+files+"/none")
		owner.refused(422, "path.invalid", "GET "+files+"/..%2Finput.txt")
		owner.refused(422, "mount.invalid", "PUT "+staging+"/mounts/up", `{"connection": "bucket", "prefix": "a/../.."}`)
		owner.refused(409, "mount.exists", "PUT "+staging+"/storage/archive/a.txt", "a")

		owner.want(200, "PUT "+mainEnv+"/credentials/bucket-keys"+confirmed, object("value", testenv.S3KeyID+":wrong-"+secretMark, "origin", endpoint))
		owner.refused(502, "mount.failed", "GET "+files)
		owner.want(204, "DELETE "+mainEnv+"/credentials/bucket-keys"+confirmed)
		owner.refused(409, "credential.missing", "GET "+files)
		owner.want(204, "DELETE "+staging+"/mounts/archive")
		owner.refused(404, "mount.not_found", "GET "+files)
	})
}

func counting(t *testing.T, calls *atomic.Int32) string {
	s := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	t.Cleanup(s.Close)
	return s.URL
}

func TestAChildCannotSendItsParentsKeyElsewhere(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		var calls atomic.Int32
		elsewhere := counting(t, &calls)
		owner.mountArchive()
		owner.publish(mainEnv)
		owner.fork("staging", "main")
		owner.want(200, "PUT "+staging+"/connections/bucket", s3Connection(elsewhere))
		owner.refused(409, "credential.origin", "GET "+staging+"/mounts/archive/files")

		// Nor does it help to change the row.
		owner.world.sql("UPDATE credentials SET origin = $1", elsewhere)
		owner.want(503, "GET "+staging+"/mounts/archive/files")
		if calls.Load() > 0 {
			t.Error("the other host was called")
		}
	})
}

func TestLoopbackNeedsTheFlag(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	endpoint := counting(t, &calls)
	owner := newWorld(t, "", func(w *world) {
		w.config.AllowPrivateNetwork, w.options.OIDC = false, OIDC{Issuer: endpoint, ClientID: "archmax"}
	}).withAgent()
	owner.want(200, "PUT "+mainEnv+"/connections/bucket", s3Connection(endpoint))
	owner.want(200, "PUT "+mainEnv+"/credentials/bucket-keys", s3Keys(endpoint))
	owner.want(200, "PUT "+mainEnv+"/mounts/archive", `{"connection": "bucket"}`)
	owner.refused(409, "network.refused", "GET "+mainEnv+"/mounts/archive/files").has("--allow-private-network")
	owner.want(502, "GET !/auth/oidc").has("--allow-private-network")
	if calls.Load() > 0 {
		t.Error("it was called")
	}
}
