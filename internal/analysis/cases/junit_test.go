package cases

import (
	"bytes"
	"encoding/xml"
	"testing"
)

func TestJUnitIsXMLWhateverTheTextHolds(t *testing.T) {
	s := newStudio(t, pottery, potteryReplies)
	s.write(testsDir+"a.test.yaml", hello)
	s.write(testsDir+`b<&">.test.yaml`, afterSend(`reply: { includes: "]]></failure>\0\e\uFFFE" }`))
	s.write(testsDir+"c\x01.test.yaml", "- a list")
	s.write(testsDir+"d.test.yaml", heading+`skip: "No <clay>\b"`)
	var document bytes.Buffer
	same(t, "error", s.suite().WriteJUnit(&document), nil)

	var read junitSuites
	same(t, "error", xml.Unmarshal(document.Bytes(), &read), nil)
	suite := read.Suite
	same(t, "counts", []int{read.Tests, suite.Tests, suite.Failures, suite.Errors, suite.Skipped}, []int{4, 4, 1, 1, 1})
	same(t, "a pass", []*junitNote{suite.Cases[0].Failure, suite.Cases[0].Error, suite.Cases[0].Skipped}, []*junitNote{nil, nil, nil})
	same(t, "name", suite.Cases[1].Name, `b<&">`)
	same(t, "message", suite.Cases[1].Failure.Message, "reply.includes: ]]></failure>\uFFFD\uFFFD\uFFFD")
	contains(t, suite.Cases[1].Failure.Text, ".test.yaml:5: reply.includes\n  expected text with", `saw      "Welcome to\nthe studio."`)
	contains(t, suite.Cases[2].Error.Text, "must be a mapping")
	same(t, "reason", suite.Cases[3].Skipped.Message, "No <clay>\uFFFD")
}
