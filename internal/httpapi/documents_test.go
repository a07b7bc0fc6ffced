package httpapi

import (
	"fmt"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

func TestKnowledgeOfAnEarlierReleaseIsIndexedAgain(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		w := owner.world
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		owner.want(200, "PUT "+tools+"/knowledge/invoice.pdf", testenv.PDF("Invoice 2207"))
		w.sql("UPDATE knowledge_terms SET term = '22071' WHERE term = '2207'")
		w.sql("UPDATE knowledge_documents SET version = 0")
		owner.search("2207").is("items", "")

		w.restart()
		w.untilNone("knowledge_documents WHERE version = 0")
		owner.search("2207").is("items.*.page+text", "1:Invoice 2207")
		owner.search("22071").is("items", "")
	})
}

func TestTheModelSeesAScanAndTheApproverItsText(t *testing.T) {
	t.Parallel()
	const ledger, previews = "PUT " + mainEnv + "/storage/ledger/", sessionsOf + "/s/previews/1/ledger/"
	owner := newWorld(t, "").withAgent()
	script := inOrder(modelAnswer{Tool: "read_file", Args: `{"file_path": "ledger/scan.pdf"}`}, writeMemo("Pay 10"), askForReview, modelAnswer{Say: "Please look."})
	owner.runs(preparing("ledger/scan.pdf, ledger/cut.pdf, ledger/long.csv")+"tools: { allow_always: [read_file] }\nmounts: { allow_always: [ledger] }\n", func(call modelCall) modelAnswer {
		if call.Answers() == 1 && !strings.Contains(fmt.Sprint(call.Messages), "data:image/jpeg;base64,") {
			t.Error("the model was not shown the scan")
		}
		return script(call)
	})
	owner.want(200, ledger+"scan.pdf", testenv.DrawnPDF("BT /F 12 Tf 72 700 Td (Invoice 2207) Tj ET", testenv.Scan))
	owner.want(200, ledger+"cut.pdf", "%PDF-1.4")
	owner.want(200, ledger+"long.csv", strings.Repeat("€", 50_000))
	owner.want(200, start, message("production", "s"))
	owner.get(previews+"scan.pdf").has("Invoice 2207", "this page is a scan")
	owner.get(previews + "cut.pdf").has("It cannot be shown: it is damaged")
	owner.get(previews+"long.csv").is("cutOff", "true")
}
