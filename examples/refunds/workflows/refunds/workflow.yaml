instructions: A card's issuer has warned that a payment may be fraud. Refunding it now avoids a dispute.
facts:
  charge: { from: payments__getCharge, outdatedBy: payments__createRefund }
states:
  refund:
    triggers:
      warning:
        type: webhook
        connection: warnings
        when: payload.type == "radar.early_fraud_warning.created"
        session: data.object.charge
        message: data.object.charge
        requires: [data]
    instructions: The message is the id of a charge. Look it up, and refund what has not been refunded yet.
    tools:
      allow:
        - { tool: payments__getCharge, args: { charge: "${{data.object.charge}}" } }
        - tool: payments__createRefund
          args: { body.charge: "${{data.object.charge}}" }
          when:
            - that: args.body.amount > 0 && args.body.amount == facts.charge.amount - facts.charge.amount_refunded
              else: Refund exactly what is left of the charge, if anything is.
          ask: { timeout: 24h }
