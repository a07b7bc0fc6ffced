package release

import (
	"fmt"
	"strings"
	"testing"
)

func TestChangesToAnAPI(t *testing.T) {
	shop := files{
		".archmax/connections/shop.yml": "version: 1\nkind: openapi\nspec: shop.yaml\nbaseUrl: https://shop.example\nidempotent: []",
		"shop.yaml": `openapi: 3.1.0
paths:
  /orders: { get: { operationId: list, summary: Lists } }
  /refunds: { post: { operationId: refund, requestBody: { content: { application/json: { schema: { description: Money, properties: { description: { maxLength: 9 } } } } } } } }`,
	}
	for _, c := range [][3]string{
		{"{ get:", "{ delete:", `widened The tool shop__list goes from GET "/orders" to DELETE "/orders"`},
		{"{ get:", "{ put: {}, get:", "widened The connection shop has new operations: shop__put_orders"},
		{"  /orders", "# /orders", "narrowed The connection shop no longer has shop__list"},
		{"maxLength: 9", "maxLength: 99", "widened In the connection shop, these take other arguments"},
		{"Money", "Cents", "changed In the connection shop, these are described in other words: shop__refund"},
		{"3.1.0", "9", "widened The document of the connection shop is edited"},
		{"idempotent: []", "idempotent: [refund]", "widened The connection shop lists refund as idempotent"},
	} {
		edited := files{}
		for name, text := range shop {
			edited[name] = strings.Replace(text, c[0], c[1], 1)
		}
		diff, err := Compare(shop.fs(), edited.fs(), Host{})
		if err != nil || len(diff.Changes) != 1 || !strings.HasPrefix(fmt.Sprint(diff.Changes[0].Direction, " ", diff.Changes[0].Message), c[2]) {
			t.Errorf("%s gave %+v, %v", c[1], diff.Changes, err)
		}
	}
}
