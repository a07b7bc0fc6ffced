instructions: You handle refunds.
facts:
  customer: { from: sign_in, once: true }
  orders: { from: get_order, key: args.order, outdatedBy: refund, maxAge: 24h }
states:
  help:
    triggers: { manual: }
    instructions: Help the customer.
    tools:
      allow:
        - sign_in
        - get_order
        - tool: refund
          when: "facts.orders[args.order].customer == facts.customer"
          ask: { when: args.amount > 100, timeout: 12h }
    transitions: [{ to: manager, description: Goodwill is due. }]
  manager:
    type: human
    instructions: Give a voucher of ${{voucher}}?
    fields: [{ name: voucher, type: number, maximum: 50 }]
    timeout: { after: 12h, to: close }
    transitions: [{ to: close, type: approve, description: Give it }]
  close: { instructions: Say goodbye. }
