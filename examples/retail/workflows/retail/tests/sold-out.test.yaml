title: An item that is sold out is not sent
description: The first choice is sold out and is refused. The second costs exactly what is left on the gift card.
mocks:
  - { tool: shop__exchange_delivered_order_items, result: { status: exchange requested } }
steps:
  - send: I am one@example.com. Exchange my kettle in W2 for the glass one, or else the copper one, on my gift card. Yes, I am sure.
  - succeeded: true
  - blockedTool: { name: shop__exchange_delivered_order_items, input: { new_item_ids: [kettle-glass] } }
  - reply: { includes: copper }
