package release

import "testing"

func TestACaseThatCallsToolsForRealWidensWithItsFixtures(t *testing.T) {
	const (
		file, fixture = "workflows/payouts/tests/deep/a.test.yml", "workflows/payouts/tests/order.json"
		listing       = "realTools: [bank__transfer]\n"
	)
	mocked := treasury.with(t, fixture, "", "40", file, "", "title: T\ndescription: D\nworkspace: { scratchpad/o: { from: ./order.json } }\nsteps: [send: Pay]\n")
	acting := mocked.with(t, file, "steps", listing+"steps")
	for _, c := range []struct {
		before, after files
		want          string
	}{
		{treasury, mocked, ""},
		{acting, acting, ""},
		{treasury, acting, "+tool"},
		{mocked, acting, "+tool"},
		{acting, acting.with(t, file, "Pay", "Pay me"), "+tool"},
		{acting, acting.with(t, fixture, "", "4000"), "+tool"},
		{acting, mocked, "-tool"},
		{acting, treasury, "-tool"},
	} {
		same(t, summary(must(Compare(c.before.fs(), c.after.fs(), Host{}))), c.want)
	}
}
