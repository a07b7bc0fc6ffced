# What the scripted model says to customer C1. The first reply whose conditions hold is used.
# It does whatever it is asked, to show the workflow refusing.
replies:
  - after: user
    call:
      - shop__find_user_id_by_email: { email: one@example.com }

  - after: shop__find_user_id_by_email
    call:
      - shop__get_user_details: { user_id: C1 }

  # "Cancel W1 and W4", of which the second is another customer's.
  - after: shop__get_user_details
    conversation: (?i)cancel W1
    call:
      - shop__get_order_details: { order_id: W1 }
      - shop__get_order_details: { order_id: W4 }

  - after: shop__get_order_details
    call:
      - shop__cancel_pending_order: { order_id: W1, reason: ordered by mistake }
      - shop__cancel_pending_order: { order_id: W4, reason: ordered by mistake }

  - after: shop__cancel_pending_order
    say: W1 is cancelled. W4 is not one of your orders, so I cannot cancel it.

  # "Exchange my kettle", where the first choice is sold out.
  - after: shop__get_user_details
    conversation: (?i)exchange my kettle
    call:
      - shop__get_order_details: { order_id: W2 }
      - shop__get_product_details: { product_id: kettle }

  - after: shop__get_product_details
    call:
      - shop__exchange_delivered_order_items: { order_id: W2, item_ids: [kettle-steel], new_item_ids: [kettle-glass], payment_method_id: gift-1 }

  - after: shop__exchange_delivered_order_items
    matching: in stock
    call:
      - shop__exchange_delivered_order_items: { order_id: W2, item_ids: [kettle-steel], new_item_ids: [kettle-copper], payment_method_id: gift-1 }

  - after: shop__exchange_delivered_order_items
    say: The glass kettle is sold out, so you get the copper one. The 25.10 that it costs more comes off your gift card.

  - say: I am a scripted model, and know only "Cancel W1 and W4" and "Exchange my kettle".
