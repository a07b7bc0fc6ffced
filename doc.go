// Package archmax runs an LLM agent as an enforced state machine, in durable
// sessions that can wait days for a person.
//
// A workspace is a folder of workflows, each a workflow.yaml that says which
// states there are, what the agent may do in each, and who decides the next.
// [New] loads one of them as an [Agent]. [Agent.Send] runs a turn, and returns
// an [Outcome] once the turn has ended or parked; [Agent.Decide],
// [Agent.Reply] and [Agent.Deliver] take a parked session up again, in this
// process or another.
//
// A [Config] adds what a folder cannot hold: tools written in Go ([NewTool]), a
// [Model] of your own, more files ([Mount]), rules, and where sessions are kept.
package archmax
