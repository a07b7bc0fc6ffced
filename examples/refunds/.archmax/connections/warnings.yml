# The guard of the webhook: only requests with Stripe's signature get in.
version: 1
kind: access
scheme: stripe
credential: signing-secret
