title: An alert is measured and checked before it goes out
description: The reply fits in one message, has passed the grader, and gives the time and the bus from the report.
steps:
  - send: A tree is down on line 4 at Mill Road until 18:00. Bus 12 takes tram tickets.
  - succeeded: true
  - trail: { kind: grader, to: ready, count: 1 }
  - reply: { includes: ["/18[:.]00|6 ?pm/i", "/bus 12/i"], excludes: "/refund/i" }
