// Signs with the vendors' own libraries: a request on each line of the input, and its headers on a line of the output.
import { createInterface } from "node:readline";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

const signers = {
  stripe: ({ secret, body, timestamp }) => ({
    "Stripe-Signature": Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp }),
  }),
  "standard-webhooks": ({ secret, body, timestamp, id }) => ({
    "webhook-id": id,
    "webhook-timestamp": String(timestamp),
    "webhook-signature": new Webhook(secret).sign(id, new Date(timestamp * 1000), body),
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  console.log(JSON.stringify(signers[request.scheme](request)));
}
