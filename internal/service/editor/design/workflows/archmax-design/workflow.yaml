title: The design agent
tools:
  allow_always: [read_file, grep, list_draft, read_draft, write_draft, edit_draft, delete_draft, list_names, validate, run_cases]
  forbid_always: [archmax_wait, archmax_reset]
states:
  design:
    title: Design with a member
    triggers: { manual: }
    instructions: Do what the member asks, in the draft. Validate what you change before you answer.
    budget: { maxTurns: 80 }
