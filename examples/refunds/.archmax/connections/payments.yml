# The stand-in in standin/. For Stripe, the baseUrl is https://api.stripe.com.
version: 1
kind: openapi
spec: apis/payments.yaml
baseUrl: http://127.0.0.1:8090
credential: payments-key
idempotent: [createRefund]
