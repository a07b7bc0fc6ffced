title: A short delivery waits for a credit note
description: Thirty blocks of butter are billed and twenty-four came, so the approver sees only the corrected amount.
variables: { invoice: scratchpad/invoice.txt }
workspace:
  scratchpad/invoice.txt: { from: fixtures/0584.txt }
steps:
  - send: Please pay this invoice.
  - parked: { channel: input, state: query }
  - trail: { to: approve, count: 0 }
  - deliver:
      trigger: supplier_answered
      variables: { answer: Credit note CN-77 takes 408.00 off invoice FD-0584. }
  - parked: { channel: decision, state: approve }
  - variables: { expect: { amount: 1912 } }
  - decide: { to: declined, comment: We will settle it with next month's order. }
  - succeeded: true
  - trail: { to: pay, count: 0 }
