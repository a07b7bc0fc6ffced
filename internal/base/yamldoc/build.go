package yamldoc

import "go.yaml.in/yaml/v4"

// A builder turns the parser's tree into ours and holds it to the limits.
type builder struct {
	breaksHidden bool
	anchors      map[*yaml.Node]anchor
	aliased      extent
}

type anchor struct {
	node *Node
	size extent
}

// An extent measures a value with its aliases written out.
type extent struct{ nodes, bytes, height int }

func (e *extent) add(child extent) {
	e.nodes += child.nodes
	e.bytes += child.bytes
	e.height = max(e.height, child.height+1)
}

func tooDeep(source *yaml.Node) error {
	return errorAt(source, "values are nested more than %d levels deep", MaxDepth)
}

func (b *builder) build(source *yaml.Node, depth int) (*Node, extent, error) {
	if depth > MaxDepth {
		return nil, extent{}, tooDeep(source)
	}
	node := &Node{Position: Position{source.Line, source.Column}, AfterBang: source.Tag == "!"}
	size := extent{nodes: 1, bytes: len(source.Value)}
	var err error
	switch source.Kind {
	case yaml.AliasNode:
		return b.alias(source, depth)
	case yaml.SequenceNode:
		err = b.list(source, node, &size, depth)
	case yaml.MappingNode:
		err = b.mapping(source, node, &size, depth)
	default:
		node.Kind, node.Text, err = scalar(source)
		node.Text = b.restore(node.Text)
	}
	if err == nil {
		err = checkTag(source, node)
	}
	if err != nil {
		return nil, extent{}, err
	}
	if source.Anchor != "" {
		if b.anchors == nil {
			b.anchors = map[*yaml.Node]anchor{}
		}
		b.anchors[source] = anchor{node, size}
	}
	return node, size, nil
}

func (b *builder) restore(text string) string {
	if b.breaksHidden {
		return restoreBreaks.Replace(text)
	}
	return text
}

func (b *builder) alias(source *yaml.Node, depth int) (*Node, extent, error) {
	target, complete := b.anchors[source.Alias]
	b.aliased.add(target.size)
	switch {
	case !complete:
		return nil, extent{}, errorAt(source, "the alias %s stands inside the value that it names", Quote("*"+source.Value))
	case b.aliased.nodes > MaxAliasNodes:
		return nil, extent{}, errorAt(source, "the aliases stand for more than %d values", MaxAliasNodes)
	case b.aliased.bytes > MaxAliasBytes:
		return nil, extent{}, errorAt(source, "the aliases stand for more than %d MiB of text", MaxAliasBytes>>20)
	case depth+target.size.height > MaxDepth:
		return nil, extent{}, tooDeep(source)
	}
	node := *target.node
	node.Position = Position{source.Line, source.Column}
	return &node, target.size, nil
}

func (b *builder) list(source *yaml.Node, node *Node, size *extent, depth int) error {
	node.Kind, node.Items = List, make([]*Node, len(source.Content))
	for i, child := range source.Content {
		item, itemSize, err := b.build(child, depth+1)
		if err != nil {
			return err
		}
		node.Items[i] = item
		size.add(itemSize)
	}
	return nil
}

func (b *builder) mapping(source *yaml.Node, node *Node, size *extent, depth int) error {
	node.Kind, node.Entries = Mapping, make([]Entry, 0, len(source.Content)/2)
	lines := make(map[string]int, len(source.Content)/2)
	for i := 0; i < len(source.Content); i += 2 {
		written := source.Content[i]
		key, keySize, err := b.key(written, depth+1)
		if err != nil {
			return err
		}
		if line, repeated := lines[key]; repeated {
			return errorAt(written, "the key %s is repeated; it is first on line %d", Quote(key), line)
		}
		lines[key] = written.Line
		value, valueSize, err := b.build(source.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		node.Entries = append(node.Entries, Entry{key, Position{written.Line, written.Column}, value})
		size.add(keySize)
		size.add(valueSize)
	}
	return nil
}

// key returns a key as it is written, so 007 stays "007".
func (b *builder) key(source *yaml.Node, depth int) (string, extent, error) {
	node, size, err := b.build(source, depth)
	if err != nil {
		return "", size, err
	}
	text := source.Value
	if source.Kind == yaml.AliasNode {
		text = source.Alias.Value
	}
	switch {
	case node.Kind == List || node.Kind == Mapping:
		err = errorAt(source, "a key must be text, got %s; put text that starts with [ or { in quotes", node.Describe())
	case len(text) > MaxTokenBytes:
		err = errorAt(source, "a key is longer than the limit of %d bytes", MaxTokenBytes)
	}
	return b.restore(text), size, err
}
