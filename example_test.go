package archmax_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing/fstest"

	"github.com/archmax/archmax"
)

func workspace(workflow string) fstest.MapFS {
	return fstest.MapFS{"workflows/desk/workflow.yaml": {Data: []byte(workflow)}}
}

func scripted(replies string) archmax.Model {
	model, err := archmax.ScriptedModel(replies)
	if err != nil {
		log.Fatal(err)
	}
	return model
}

// A refund waits for a person, and the tool that pays exists only after that.
func Example() {
	type refund struct {
		Euros int `json:"euros" jsonschema:"The amount to pay back"`
	}
	ctx := context.Background()
	agent, err := archmax.New(ctx, archmax.Config{
		FS: workspace(`
states:
  assess:
    triggers: { manual: }
    instructions: Assess the claim.
    transitions: [{ to: approve, description: A refund is due. }]
  approve:
    type: human
    instructions: Pay this refund?
    transitions: [{ to: pay, description: Pay it }]
  pay:
    instructions: Pay the refund.
    tools: { allow: [refund] }`),
		Tools: []archmax.Tool{archmax.NewTool("refund", "Pays a customer back.", func(_ context.Context, r refund) (string, error) {
			fmt.Println("paid", r.Euros)
			return "Paid.", nil
		})},
		// Without a Model, the ARCHMAX_* variables name the endpoint.
		Model: scripted(`
replies:
  - after: user
    call: [refund: { euros: 900 }, archmax_advance: { to: approve, reason: Broken, message: A colleague will check. }]
  - { after: decision, call: { refund: { euros: 40 } } }
  - say: You have your money back.`),
		OnEvent: func(event archmax.Event) {
			if event.Type == "tool-blocked" {
				fmt.Println("blocked", event.Tool, "in", event.State)
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()

	outcome, err := agent.Send(ctx, archmax.Firing{Message: "My kettle leaks."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Kind, "-", outcome.Decision.Instructions)

	outcome, err = agent.Decide(ctx, outcome.SessionID, archmax.Choice{To: "pay"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Kind, "-", outcome.Reply)
	// Output:
	// blocked refund in assess
	// parked - Pay this refund?
	// paid 40
	// completed - You have your money back.
}

// A large refund waits for a person, who lowers the amount.
func ExampleAgent_Decide() {
	pay := archmax.NewTool("refund", "Pays a customer back.", func(_ context.Context, args map[string]int) (string, error) {
		fmt.Println("paid", args["euros"])
		return "Paid.", nil
	})
	ctx := context.Background()
	agent, err := archmax.New(ctx, archmax.Config{
		FS: workspace(`
states:
  help:
    triggers: { manual: }
    tools: { allow: [{ tool: refund, ask: { when: args.euros > 100, notBy: requester } }] }`),
		Tools: []archmax.Tool{pay},
		Model: scripted(`
replies:
  - { after: user, call: { refund: { euros: 900 } } }
  - { purpose: reply, say: A colleague will check. }
  - { after: refund, say: You have your money back. }`),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()

	outcome, err := agent.Send(ctx, archmax.Firing{SessionID: "kettle", Message: "Refund this.", By: "ann"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("asked about", outcome.Decision.Call.Tool, outcome.Decision.Call.Args)

	for _, person := range []string{"ann", "bo"} {
		choice := archmax.Choice{To: "approve", Variables: map[string]any{"euros": 400}, By: []string{person}}
		if _, err := agent.Decide(ctx, "kettle", choice); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// asked about refund map[euros:900]
	// ann started this turn or sent input to it, and so may not decide
	// paid 400
}

// parrot repeats the last message.
type parrot struct{}

func (parrot) Complete(_ context.Context, request *archmax.ModelRequest) (*archmax.ModelResponse, error) {
	last := request.Messages[len(request.Messages)-1]
	return &archmax.ModelResponse{Text: strings.ToUpper(last.Text), Usage: &archmax.Usage{InputTokens: 1000, OutputTokens: 500}}, nil
}

func ExampleModel() {
	ctx := context.Background()
	agent, err := archmax.New(ctx, archmax.Config{
		FS:      workspace(`states: { answer: { triggers: { manual: }, instructions: Answer. } }`),
		Model:   parrot{},
		Pricing: map[string]archmax.Price{"default": {Input: 2, Output: 10}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()

	outcome, err := agent.Send(ctx, archmax.Firing{Message: "Hello"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s costs $%.3f", outcome.Reply, *outcome.Usage.CostUSD)
	// Output: HELLO costs $0.007
}

func ExampleMount() {
	ctx := context.Background()
	root := workspace(`states: { answer: { triggers: { manual: }, instructions: Answer., mounts: { allow: [handbook] } } }`)
	handbook := fstest.MapFS{"returns.txt": {Data: []byte("Thirty days.")}}
	agent, err := archmax.New(ctx, archmax.Config{
		FS:     root,
		Mounts: append(archmax.DefaultMounts(root), archmax.Mount{Name: "handbook", FS: handbook, Governed: true}),
		Model:  scripted(`replies: [{ after: user, call: { grep: { pattern: days, path: handbook } } }, say: Found it.]`),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()

	outcome, err := agent.Send(ctx, archmax.Firing{Message: "How long can I return it?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(outcome.Messages[2].Text, "Thirty days."))
	// Output: true
}

func ExampleHookKind() {
	ctx := context.Background()
	agent, err := archmax.New(ctx, archmax.Config{
		FS: workspace(`
extensions: { hooks: [plan] }
states:
  answer: { triggers: { manual: }, instructions: Answer., before: { plan: premium } }`),
		HookKinds: map[string]archmax.HookKind{"plan": func(_ context.Context, call archmax.HookCall) (archmax.HookVerdict, error) {
			if call.Variables["plan"] != call.Value {
				return archmax.HookVerdict{Verdict: "veto", Reason: "This desk is for the " + call.Value + " plan."}, nil
			}
			return archmax.HookVerdict{}, nil
		}},
		Model: parrot{},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()

	outcome, err := agent.Send(ctx, archmax.Firing{Message: "Hello", Variables: map[string]any{"plan": "free"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Rejected)
	// Output: The state 'answer' could not start: This desk is for the premium plan.
}

func ExampleValidate() {
	report, err := archmax.Validate(archmax.Config{FS: workspace(`instructions: Be brief.
states:
  answer:
    triggers: { manual: }
    instructions: Answer.
    transitions: [{ to: clsoe, description: The question is answered. }]
  close: { instructions: Say goodbye. }`)})
	if err != nil {
		log.Fatal(err)
	}
	first := report.Diagnostics[0]
	fmt.Println(report.Valid, first.Place(), first.Code)
	// Output: false workflows/desk/workflow.yaml:6:25 state.undefined
}
