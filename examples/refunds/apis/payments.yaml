# The two operations that the workflow needs, with the paths and parameters that Stripe gives them.
openapi: 3.1.0
paths:
  /v1/charges/{charge}:
    get:
      operationId: getCharge
      summary: Look up a payment. Its amounts are in cents.
      parameters: [{ name: charge, in: path, required: true, schema: { type: string } }]
  /v1/refunds:
    post:
      operationId: createRefund
      summary: Refund a payment. The amount is in cents.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [charge, amount]
              additionalProperties: false
              properties: { charge: { type: string }, amount: { type: integer } }
