package expr

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

var allRoots = []string{Args, Vars, Facts, Decisions, Now, Result, "payload"}

func sample(t testing.TB) *Env {
	t.Helper()
	parse := func(text string) map[string]any {
		parsed, err := value.Object([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	env := &Env{
		Args: parse(`{"order": "A1", "amount": 0.3, "count": 2.0, "text": "5", "id": 12345678901234567890123, "near": 12345678901234567890124,
			"items": ["x", "y"], "none": null, "huge": 1e999, "tiny": 1e-999}`),
		Vars: Map(parse(`{"limit": 100}`)),
		Facts: Map{"customer": "ann", "orders": Map(parse(`{
			"A1": {"customer": "ann", "total": 19.99, "status": "open", "placed": "2030-01-01T00:00:00Z", "lines": [{"sku": "x", "price": 0.1}, {"sku": "y", "price": 0.2}]},
			"12345678901234567890123": {"total": 7}}`))},
		Now:   time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC),
		Other: map[string]any{"payload": parse(`{"action": "opened"}`)},
	}
	env.Args["long"] = strings.Repeat("a", 1<<20)
	env.Args["many"] = slices.Repeat([]any{"a"}, 5000)
	return env
}

func compiled(t testing.TB, source string) *Expr {
	t.Helper()
	e, err := Compile(source, AnyType, allRoots...)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return e
}

var truths = []string{
	"0.1 + 0.2 == 0.3 && !(0.1 + 0.2 > args.amount)",
	"sum(facts.orders[args.order].lines.map(l, l.price)) == args.amount && sum([]) == 0",
	"args.count == 2 && args.count < 2.5 && 2u == 2.0 && 7 / 2 == 3.5 && 1 / 3 * 3 == 1 && 7.5 % 2 == 1.5 && -7 % 2 == -1",
	"args.id != args.near && args.id + 1 == args.near && args.id == int('12345678901234567890123') && string(args.id) == '12345678901234567890123'",
	"9223372036854775807 + 1 > 9223372036854775807 && -args.amount == -0.3 && - 0.5 < 0 && 1e3 == 1000",
	"facts.orders[args.id].total == 7 && args.id in facts.orders && !(args.near in facts.orders) && {1: 'a'}['1'] == 'a'",
	"args.items[args.count - 1] == 'y' && 'x' in args.items && !('z' in args.items) && args.items == ['x', 'y']",
	"args.none == null && args.text != null && !has(args.none.x) && has(args.order) && !has(facts.other)",
	"args.?other.orValue(1) == 1 && facts.?orders[?'A1'].total.value() == 19.99 && args.?order.orValue(args.other) == 'A1' && [?args.?other] == []",
	"args.?order.optMap(o, o + '!') == optional.of('A1!') && args.items.first().hasValue() && !optional.none().hasValue()",
	"cel.bind(o, facts.orders[args.order], o.customer == facts.customer && o.status in ['open', 'held'])",
	"cel.bind(args, 1, args == 1) && [1].all(math, math == 1)",
	"args.other > 1 || true",
	"now - timestamp(facts.orders.A1.placed) < duration('48h') && now.getHours() == 12 && now.getDayOfWeek('UTC') == 3 && int(now) > 0",
	"math.least(1, 0.5, 2) == 0.5 && math.greatest([1, 2.5]) == 2.5 && math.round(2.5) == 3 && math.round(-2.5) == -3 && math.abs(-0.1) == 0.1",
	"math.ceil(0.1) == 1 && math.floor(-0.1) == -1 && math.trunc(2) == 2 && math.sign(-0.2) == -1 && math.sqrt(6.25) == 2.5 && math.bitAnd(6, 3) == 2 && math.isFinite(1)",
	"[2, 0.5, 1].sort() == [0.5, 1, 2] && facts.orders.A1.lines.sortBy(l, -l.price)[0].sku == 'y' && [0.5, 0.50, 1].distinct().size() == 2",
	"[[1], [2.5]].flatten().reverse() == [2.5, 1] && lists.range(3).slice(1, 3) == [1, 2] && [1, 2].filter(n, n > 1).exists_one(n, n == 2)",
	"sets.contains(args.items, ['y']) && sets.equivalent([1, 0.5], [0.5, 1.0]) && !sets.intersects(args.items, ['z'])",
	"args.order.lowerAscii().startsWith('a') && args.order.matches('^A[0-9]$') && 'a,b'.split(',').join('-') == 'a-b' && 'abc'.substring(args.count) == 'c'",
	"'%s costs %.2f'.format([args.order, args.amount]) == 'A1 costs 0.30' && 'aa'.replace('a', 'b') == 'bb' && size('né') == 2",
	"double(args.text) == 5 && int(2.9) == 2 && uint('7') == 7 && type(args.count) == type(args.amount) && type(1) == int && type(args.text) == string",
	"facts.orders.map(id, id) == ['12345678901234567890123', 'A1'] && {'b': 1, 'a': 2}.map(k, k) == ['a', 'b'] && size(facts.orders) == 2",
	"facts.orders.A1.lines[0] == {'sku': 'x', 'price': 0.1} && facts.orders.A1.lines[0] != {'sku': 'x'} && facts.orders.A1.lines.distinct().size() == 2",
	"(args.amount > 1 ? 'large' : 'small') == 'small' && payload.action == 'opened' && size(decisions) == 0",
	"args.many.map(m, m + 'b').all(m, m == 'ab') && args.long.contains('a')",
}

func TestWhatHolds(t *testing.T) {
	env := sample(t)
	for _, source := range truths {
		if holds, err := env.Bool(compiled(t, source)); !holds {
			t.Errorf("%s: %v", source, err)
		}
		if holds, err := env.Bool(compiled(t, "!("+source+")")); holds || err != nil {
			t.Errorf("the opposite of %s: %v %v", source, holds, err)
		}
	}
}

func TestWhatCannotBeWorkedOut(t *testing.T) {
	env := sample(t)
	doubled := func(start, twice string) string {
		return "cel.bind(v, " + start + ", " + strings.Repeat("cel.bind(v, "+twice+", ", 40) + "v == v" + strings.Repeat(")", 41)
	}
	for source, want := range map[string]string{
		"facts.orders['B2'].total > 0":               "the fact 'orders' has no entry 'B2' [facts orders B2]",
		"cel.bind(o, facts.orders, o.B2.total > 0)":  "the fact 'orders' has no entry 'B2' [facts orders B2]",
		"true && facts.user == 'x'":                  "the fact 'user' is not known [facts user]",
		"facts.orders.A1.totl > 0":                   "'facts.orders.A1' has no key 'totl' [facts orders A1 totl]",
		"vars.amount > 0":                            "the variable 'amount' is not set [vars amount]",
		"args.items.all(i, args.other == i)":         "the argument 'other' is missing [args other]",
		"decisions.boss.edge == 'approve'":           "nobody has decided 'boss' [decisions boss]",
		"facts.orders.A1.lines[0].size > 0":          "a map has no key 'size' []",
		"args.items[2] == 'x'":                       "a list of 2 has no item 2 []",
		"args.text > 4":                              "'>' does not work with a string and a number []",
		"args.text != 5":                             "'!=' does not work with a string and a number []",
		"[args.text] != [5]":                         "'!=' does not work with a string and a number []",
		"!(args.text in [5])":                        "'in' does not work with a string and a number []",
		"!sets.intersects([args.text], [5])":         "'sets.intersects' does not work with a string and a number []",
		"!(args.items in facts.orders)":              "a key must be a string or a whole number, not a list []",
		"args.text.?amount.orValue(0) < 1":           "a string has no field 'amount' []",
		"args.none < 1":                              "'<' does not work with null and a number []",
		"sum(args.items) > 0":                        "'sum' does not work with a string []",
		"args.amount.startsWith('0')":                "'startsWith' does not work with a number and a string []",
		"args.text.substring(args.amount) == ''":     "'substring' does not work with a string and a number []",
		"args.order":                                 "it gives a string, and a condition must give true or false []",
		"args.order && true":                         "a part of it has the wrong type",
		"1 / (args.count - 2) > 0":                   "it divides by zero []",
		"args.huge > 0":                              "'1e999' is not a number, or is out of range []",
		"args.tiny <= 0":                             "'1e-999' is not a number, or is out of range []",
		"double(args.order) > 0":                     "'A1' is not a number []",
		doubled("1.1", "v * v"):                      "a number has too many digits []",
		doubled("'ab'", "v + v"):                     tooCostly,
		doubled("[1]", "v + v"):                      tooCostly,
		doubled("[1]", "[v, v]"):                     tooCostly,
		"args.many.all(a, args.many.all(b, true))":   tooCostly,
		"args.many.distinct() == [] || true":         tooCostly,
		"args.long.replace('a', args.long) == ''":    tooCostly,
		"args.many.join(args.long) == ''":            tooCostly,
		"args.long.indexOf(args.long + 'b') > 0":     tooCostly,
		"args.long.matches('a{1000}b')":              tooCostly,
		"lists.range(args.count * 1000000000) == []": tooCostly,
	} {
		holds, err := env.Bool(compiled(t, source))
		if failure, ok := errors.AsType[*Error](err); holds || !ok || !strings.HasPrefix(fmt.Sprint(failure.Reason, " ", failure.Missing), want) {
			t.Errorf("%.80s: got %v, %#v, want %s", source, holds, err, want)
		}
	}
}

func TestWhatDoesNotCompile(t *testing.T) {
	for source, want := range map[string]string{
		" ":                                  "0 it is empty",
		"args.a = 1":                         "7 compare with ==",
		"args.a and args.b":                  "7 write &&, || and !",
		"args.a == “x”":                      "10 straight quotes",
		"${{amount}} > 1":                    "0 write vars.name",
		"'é' == 'é' &&\n  arg.a > 1":         "16 'arg' is not known here (did you mean 'args'?",
		"args.status == open":                "15 a string needs quotes",
		"args.order-id == 1":                 "11 goes in brackets",
		"result.total > 1":                   "0 'result' is not known here",
		"len(args.a) > 1":                    "3 (did you mean 'size'?)",
		"args.a.startswith('x')":             "17 (did you mean 'startsWith'?)",
		"args.a.sum() > 1":                   "10 write sum(x), not x.sum()",
		"args.a.all(x > 1)":                  "10 the macro 'all' has the wrong arguments",
		"size(args.a) == '1'":                "13 '==' does not work with a number and a string",
		"0 < args.a < 10":                    "11 '<' does not work with a boolean and a number",
		"now > '2030-01-01'":                 "4 '>' does not work with a timestamp and a string",
		"args.a + 1":                         "0 it gives a number, and a condition must give true or false",
		"args.a.filter(x, x > 1)":            "0 it gives a list",
		"now - args.a < duration('30d')":     "24 duration takes text such as '720h'",
		"args.a.matches('(')":                "15 missing closing )",
		"args.a.matches(args.b)":             "19 must be written out",
		"args.a == 123456789012345678901234": "10 too many digits",
		"args.a == 0.12345678901234567891":   "10 too many digits",
		"Order{id: 1} == args.a":             "5 there are no message types",
		"lists.range(2000).all(a, lists.range(2000).all(b, a != b))":   "46 1,000,000 steps",
		strings.Repeat("(", 2000) + "true" + strings.Repeat(")", 2000): "nested more than 50 deep",
		strings.Repeat("[", 2000) + strings.Repeat("]", 2000):          "nested more than 50 deep",
		strings.Repeat("true && ", 2000) + "true":                      "0 the limit is 10000",
	} {
		_, err := Compile(source, BoolType, Args, Now)
		offset, reason, _ := strings.Cut(want, " ")
		failure, ok := errors.AsType[*CompileError](err)
		if !ok || !strings.Contains(failure.Reason, reason) || offset != "nested" && offset != fmt.Sprint(failure.Offset) {
			t.Errorf("%.80s: got %#v, want %s", source, err, want)
		}
	}
}

func TestValuesNumbersAndKeys(t *testing.T) {
	env := sample(t)
	got, err := env.Value(compiled(t, "{'id': args.id, 'third': 1 / 3, 'at': now, 7: [facts.orders[args.id], args.?amount, null, duration('90s')]}"))
	want := `{"7":[{"total":7},0.3,null,"90s"],"at":"2030-01-02T12:00:00Z","id":12345678901234567890123,"third":0.333333333333333333333333333333}`
	if err != nil || string(value.JSON(got)) != want {
		t.Errorf("got %s, %v", value.JSON(got), err)
	}
	if amount, err := env.Number(compiled(t, "args.amount * 3")); err != nil || amount.Cmp(big.NewRat(9, 10)) != 0 {
		t.Errorf("got %v, %v", amount, err)
	}
	if _, err := env.Number(compiled(t, "args.text")); err == nil {
		t.Error("a string passed for a number")
	}
	for source, want := range map[string]string{"args.id": "12345678901234567890123", "args.count": "2", "args.order": "A1", "args.amount": "", "args.items": ""} {
		if key, err := env.Key(compiled(t, source)); key != want || (err != nil) != (want == "") {
			t.Errorf("the key %s: got %q, %v", source, key, err)
		}
	}
}

func TestReferences(t *testing.T) {
	got := References(compiled(t, "facts.orders[args.id].total > vars['a'].?b.orValue(0) && args.items.all(vars, vars.x) && 'c' in facts && size(vars) > 0"))
	want := []Reference{{Facts, []string{"orders"}, 0}, {Args, []string{"id"}, 13}, {Vars, []string{"a", "b"}, 30}, {Args, []string{"items"}, 57}, {Facts, []string{"c"}, 96}, {Vars, nil, 110}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestTree(t *testing.T) {
	tree := Tree(compiled(t, `(args.amount<=0.1) && !(vars.kind in ["a", null]) && args.items.all(i,i > 1)`))
	var show func(n *Node) string
	show = func(n *Node) string {
		switch n.Op {
		case Constant:
			return fmt.Sprint(n.Value)
		case Other:
			return fmt.Sprintf("<%s reads %s>", n.Text, n.References[0].Name())
		}
		parts := []string{map[Op]string{And: "and", Not: "not", In: "in", List: "list", LessOrEqual: "<="}[n.Op]}
		for _, arg := range n.Args {
			parts = append(parts, show(arg))
		}
		return "(" + strings.Join(parts, " ") + ")"
	}
	if got := show(tree); got != "(and (and (<= <args.amount reads amount> 1/10) (not (in <vars.kind reads kind> (list a <nil>)))) <args.items.all(i, i > 1) reads items>)" {
		t.Error(got)
	}
}

// FuzzExpression holds every expression to a clear outcome, which is the same each time.
func FuzzExpression(f *testing.F) {
	for _, source := range truths {
		f.Add(source)
	}
	env := sample(f)
	f.Fuzz(func(t *testing.T, source string) {
		e, err := Compile(source, AnyType, allRoots...)
		if err != nil {
			return
		}
		Tree(e)
		first, err := env.Value(e)
		if err != nil && strings.Contains(err.Error(), "internal error") {
			t.Fatal(err)
		}
		if second, _ := env.Value(e); !value.Equal(first, second) {
			t.Errorf("first %v, then %v", first, second)
		}
	})
}

var fiveConditions = []string{
	"facts.orders[args.order].customer == facts.customer",
	"facts.orders[args.order].status in ['open', 'held']",
	"args.amount > 0 && args.amount <= facts.orders[args.order].total",
	"args.amount <= vars.limit",
	"args.items.all(i, facts.orders[args.order].lines.exists(l, l.sku == i))",
}

func BenchmarkFiveConditions(b *testing.B) {
	var conditions []*Expr
	for _, source := range fiveConditions {
		conditions = append(conditions, compiled(b, source))
	}
	for _, orders := range []int{10, 100_000} {
		b.Run(fmt.Sprint(orders, " orders"), func(b *testing.B) {
			env := sample(b)
			known, _ := env.Facts.Get("orders")
			for i := range orders {
				known.(Map)[fmt.Sprint(i)] = known.(Map)["A1"]
			}
			for b.Loop() {
				for _, condition := range conditions {
					if holds, err := env.Bool(condition); !holds {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		compiled(b, fiveConditions[i%len(fiveConditions)])
	}
}
