package validate

import "testing"

func TestTheToolsOfAnAPIAreKnown(t *testing.T) {
	const file, keys = ".archmax/connections/shop.yml", "version: 1\nkind: openapi\nspec: shop.yaml\nbaseUrl: https://shop.example\n"
	shop := func(more ...string) files {
		all := files{file: keys, "shop.yaml": `openapi: 3.1.0
paths:
  /refunds: { post: { operationId: refund, requestBody: { content: { application/json: {} } } } }
  /broken: { post: { operationId: broken, requestBody: { $ref: other.yaml } } }`}
		for i := 0; i < len(more); i += 2 {
			all[more[i]] = more[i+1]
		}
		return all
	}
	const refund = "tools: { allow: [shop__refund] }"
	runExamples(t, []example{
		{a: "tools: { allow: [{ tool: shop__refund, args: { body.amount: '5' } }] }", files: shop()},
		{a: "tools: { allow: [{ tool: shop__refund, args: { amount: '5' } }] }", files: shop(), want: "E guard.argument ~.tools.allow"},
		{a: "tools: { allow: [shop__refunds] }", files: shop(), want: "E tool.unknown ~.tools.allow"},
		{a: "tools: { allow: [shop__broken] }", files: shop(), want: "E tool.unknown ~.tools.allow"},
		{a: "tools: { allow: [shop__other] }", files: shop(".archmax/connections/more.yml", "version: 1\nkind: mcp\nurl: https://shop.example\ncollection: shop")},
		{a: refund, files: shop(file, keys+"idempotent: [refnd]"), want: "W connection.operation idempotent"},
		{a: refund, files: shop("shop.yaml", "swagger: '2.0'"), want: "E connection.spec spec"},
		{files: shop("shop.yaml", "swagger: '2.0'")},
	})
}
