title: Customer service for an online shop
instructions: |
  You help the customers of an online shop with their orders and their address.
  Start by finding the customer's id from their email address, or from their name and zip code, even if they tell you the id.
  Before each change, say exactly what you will do and wait for a yes. Say only what the customer or a tool has told you.

# What the shop has said in this session. The model cannot write any of it.
facts:
  customer: # The first customer who is found stays the only one.
    from: [shop__find_user_id_by_email, shop__find_user_id_by_name_zip]
    once: true
  profile:
    from: shop__get_user_details
  wallet: # The payment methods again, for their balances, which a payment changes.
    from: shop__get_user_details
    value: result.payment_methods
    outdatedBy: [shop__modify_pending_order_payment, shop__modify_pending_order_items, shop__exchange_delivered_order_items]
    maxAge: 30m
  orders:
    from: shop__get_order_details
    key: args.order_id
    value: >-
      {'owner': result.user_id, 'status': result.status, 'items': result.items,
       ?'payment': result.payment_history.filter(p, p.transaction_type == 'payment').last()}
    outdatedBy:
      - shop__cancel_pending_order
      - shop__modify_pending_order_payment
      - shop__modify_pending_order_items
      - shop__return_delivered_order_items
      - shop__exchange_delivered_order_items
    maxAge: 30m
  variants:
    from: shop__get_product_details
    key: args.product_id
    value: result.variants
    maxAge: 30m

states:
  serve:
    triggers: { manual: }
    instructions: |
      Do what the customer asks, as far as the shop's rules allow, and explain it when they do not.
      Read the customer's profile and the order before you change it. For a swap or an exchange, read the products too.
      The items of an order can be swapped or exchanged only once, so ask for all of them first.
    tools:
      allow:
        - shop__find_user_id_by_email
        - shop__find_user_id_by_name_zip
        - shop__get_product_details

        - tool: shop__get_user_details
          when: &own-profile
            that: args.user_id == facts.customer
            else: This conversation is with another customer.

        - tool: shop__modify_user_address
          when: *own-profile

        - tool: shop__get_order_details
          when:
            that: args.order_id in facts.profile.orders
            else: This customer has no such order.

        - tool: shop__modify_pending_order_address
          when:
            - &own-order
              that: facts.orders[args.order_id].owner == facts.customer
              else: That order is another customer's.
            - &pending
              that: facts.orders[args.order_id].status == 'pending'
              else: Only an order that is still pending can be changed or cancelled.

        - tool: shop__cancel_pending_order
          when:
            - *own-order
            - *pending
            - that: args.reason in ['no longer needed', 'ordered by mistake']
              else: The shop accepts only the reasons "no longer needed" and "ordered by mistake".

        - tool: shop__modify_pending_order_payment
          when:
            - *own-order
            - *pending
            - &own-method
              that: args.payment_method_id in facts.profile.payment_methods
              else: That payment method is not in the customer's profile.
            - that: args.payment_method_id != facts.orders[args.order_id].payment.payment_method_id
              else: The order is already paid that way.
            - that: >-
                facts.profile.payment_methods[args.payment_method_id].source != 'gift_card' ||
                facts.wallet[args.payment_method_id].balance >= facts.orders[args.order_id].payment.amount
              else: The gift card does not cover the order.

        - tool: shop__return_delivered_order_items
          when:
            - *own-order
            - &delivered
              that: facts.orders[args.order_id].status == 'delivered'
              else: Only a delivered order can be returned or exchanged, and only once.
            - *own-method
            - &in-the-order
              that: >-
                type(args.item_ids) == list && size(args.item_ids) > 0 && args.item_ids.all(id,
                  size(args.item_ids.filter(other, other == id)) <= size(facts.orders[args.order_id].items.filter(item, item.item_id == id)))
              else: List items of this order, and none more often than it was bought.
            - that: >-
                args.payment_method_id == facts.orders[args.order_id].payment.payment_method_id ||
                facts.profile.payment_methods[args.payment_method_id].source == 'gift_card'
              else: A refund goes back the way that the order was paid, or to one of the customer's gift cards.

        - tool: shop__modify_pending_order_items
          when:
            - *own-order
            - *pending
            - *own-method
            - *in-the-order
            - &paired
              that: size(args.new_item_ids) == size(args.item_ids)
              else: Give exactly one new item for each old one.
            - &same-product
              that: >-
                lists.range(size(args.item_ids)).all(i,
                  cel.bind(old, facts.orders[args.order_id].items.filter(item, item.item_id == args.item_ids[i])[0],
                    args.new_item_ids[i] != old.item_id &&
                    facts.variants[old.product_id][?args.new_item_ids[i]].available.orValue(false)))
              else: Each new item must be another variant of the same product, and in stock.
            - &covered
              that: >-
                facts.profile.payment_methods[args.payment_method_id].source != 'gift_card' ||
                facts.wallet[args.payment_method_id].balance >= sum(lists.range(size(args.item_ids)).map(i,
                  cel.bind(old, facts.orders[args.order_id].items.filter(item, item.item_id == args.item_ids[i])[0],
                    facts.variants[old.product_id][args.new_item_ids[i]].price - old.price)))
              else: The gift card does not cover the difference in price.

        - tool: shop__exchange_delivered_order_items
          when: [*own-order, *delivered, *own-method, *in-the-order, *paired, *same-product, *covered]
