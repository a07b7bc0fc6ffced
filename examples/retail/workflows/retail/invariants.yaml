# These hold however workflow.yaml is edited, and `archmax verify retail` proves that its grants keep the first four.
- { tool: "shop__{get_user_details,modify_user_address}", require: args.user_id == facts.customer }
- { tool: "shop__*_{pending,delivered}_order*", require: "facts.orders[args.order_id].owner == facts.customer" }
- { tool: "shop__*_pending_order*", require: "facts.orders[args.order_id].status == 'pending'" }
- { tool: "shop__*_delivered_order*", require: "facts.orders[args.order_id].status == 'delivered'" }
- { tool: "shop__{modify_pending,exchange_delivered}_order_items", limit: { max: 1, per: session, by: args.order_id } }
