replies:
  - state: request
    after: user
    usage: { input: 900, output: 40, cache_read: 600 }
    call:
      - write_todos: { todos: [{ content: Appraise, status: in_progress }] }
      - archmax_set_variables: { variables: { inventory: 9007199254740993 }, lock: true }
      - archmax_workflow_appraise: { painting: unknown }
  - { state: estimate, matching: unknown, call: { archmax_raise: { code: no-such-painting, reason: It is not in the catalogue } } }
  - { state: request, after: archmax_workflow_appraise, call: { archmax_workflow_appraise: { painting: Harbour at dusk } } }
  - { state: estimate, call: { archmax_advance: { to: curator, reason: Estimated } } }
  - { state: report, say: It is worth 80000 euros. }
  - { state: request, after: sub-workflow, call: { archmax_advance: { to: ship, reason: Appraised } } }
  - { purpose: rubric, matching: Valued, say: { verdict: ok, reason: It is stated. } }
  - { purpose: rubric, say: { verdict: correct, reason: State the value. } }
  - { state: request, after: archmax_advance, call: { archmax_advance: { to: ship, reason: Valued at 80000 euros } } }
  - { state: ship, after: archmax_advance, call: { archmax_wait: { reason: The carrier, until: 2031-05-01 } } }
  - { state: ship, after: event, say: The painting is on its way. }
  - { purpose: reply, say: One moment. }
