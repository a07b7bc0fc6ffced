package expr

import (
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/archmax/archmax/internal/base/value"
)

// adapt presents a value to CEL without reading what is inside it. The value stands under key in parent, or is the root of that name.
func adapt(v any, parent *object, key string) ref.Val {
	switch v := v.(type) {
	case string:
		return types.String(v)
	case json.Number:
		return parseNumber(string(v))
	case map[string]any:
		return &object{entries: Map(v), plain: v, parent: parent, key: key}
	case Object:
		return &object{entries: v, parent: parent, key: key}
	case []any:
		return types.NewDynamicList(adapter{}, v)
	}
	return exact(types.DefaultTypeAdapter.NativeToValue(v))
}

type adapter struct{}

func (adapter) NativeToValue(v any) ref.Val { return adapt(v, nil, "") }

// An object is a CEL map that knows where it stands, so that an error can name what is missing.
type object struct {
	entries Object
	// plain is nil unless the entries are a value of package value.
	plain  map[string]any
	parent *object
	key    string
}

// path returns nil for an object that was reached through a list.
func (o *object) path() []string {
	if o.parent == nil && o.key != "" {
		return []string{o.key}
	}
	if o.parent != nil {
		if above := o.parent.path(); above != nil {
			return append(above, o.key)
		}
	}
	return nil
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if !ok {
		return nil, false
	}
	v, found := o.entries.Get(string(name))
	if !found {
		return nil, false
	}
	return adapt(v, o, string(name)), true
}

func (o *object) Get(key ref.Val) ref.Val {
	if v, found := o.Find(key); found {
		return v
	}
	return missingKey(o, key)
}

func (o *object) Contains(key ref.Val) ref.Val { _, found := o.Find(key); return types.Bool(found) }

func (o *object) Size() ref.Val {
	if plain, ok := o.entries.(Map); ok {
		return types.Int(len(plain))
	}
	return types.Int(len(o.entries.Keys()))
}

func (o *object) Iterator() traits.Iterator {
	keys := o.entries.Keys()
	slices.Sort(keys)
	return types.NewStringList(adapter{}, keys).Iterator()
}

func (o *object) IsZeroValue() bool                           { return o.Size() == types.IntZero }
func (o *object) Type() ref.Type                              { return types.MapType }
func (o *object) Value() any                                  { return o.entries }
func (o *object) Equal(other ref.Val) ref.Val                 { return o.whole().Equal(other) }
func (o *object) ConvertToType(t ref.Type) ref.Val            { return o.whole().ConvertToType(t) }
func (o *object) ConvertToNative(t reflect.Type) (any, error) { return o.whole().ConvertToNative(t) }

func (o *object) whole() traits.Mapper {
	entries := map[string]any{}
	for _, key := range o.entries.Keys() {
		entries[key], _ = o.entries.Get(key)
	}
	return types.NewStringInterfaceMap(adapter{}, entries)
}

// each yields the items of a list, or the keys of a map.
func each(v traits.Iterable) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		for it := v.Iterator(); it.HasNext() == types.True; {
			if !yield(it.Next()) {
				return
			}
		}
	}
}

// export turns a result into a value of package value. A timestamp or a duration becomes the text that CEL reads it from.
func (r *run) export(v ref.Val) (any, error) {
	if !r.afford(1 + sizeOf(v)/bytesPerStep) {
		return nil, &Error{Reason: tooCostly}
	}
	switch v := v.(type) {
	case *types.Err:
		return nil, asError(v)
	case types.Null:
		return nil, nil
	case types.Bool, types.String:
		return v.Value(), nil
	case types.Int, decimal:
		return json.Number(digits(ratOf(v))), nil
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339Nano), nil
	case types.Duration:
		return v.ConvertToType(types.StringType).Value(), nil
	case *types.Optional:
		if !v.HasValue() {
			return nil, &Error{Reason: "it gives an optional without a value"}
		}
		return r.export(v.GetValue())
	case traits.Lister:
		list := []any{}
		for item := range each(v) {
			exported, err := r.export(item)
			if err != nil {
				return nil, err
			}
			list = append(list, exported)
		}
		return list, nil
	case traits.Mapper:
		return r.exportMap(v)
	}
	return nil, &Error{Reason: fmt.Sprintf("it gives %s, which JSON cannot hold", kindOf(v))}
}

func (r *run) exportMap(m traits.Mapper) (any, error) {
	// What is shared counts too, since a result may hold it many times.
	if o, ok := m.(*object); ok && o.plain != nil {
		if !r.afford(value.Size(o.plain) / bytesPerStep / 4) {
			return nil, &Error{Reason: tooCostly}
		}
		return o.plain, nil
	}
	entries := map[string]any{}
	for key := range each(m) {
		name, _ := keyOf(key)
		if !r.afford(len(name) / bytesPerStep) {
			return nil, &Error{Reason: tooCostly}
		}
		var err error
		if entries[name], err = r.export(m.Get(key)); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
