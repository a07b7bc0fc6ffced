package document

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	maxUnpackedBytes = 256 << 20
	// Past smallUnpackedBytes, a file may unpack to maxRatio times its size. A real sheet shrinks about twentyfold.
	smallUnpackedBytes, maxRatio = 16 << 20, 200
)

var (
	errUnpacksTooLarge = errors.New("it unpacks to more than the limit of 256 MiB, or of 200 times its size")
	errOldOffice       = errors.New("it is in the format of Office 2003, so it must be saved again as .docx, .xlsx or .pptx")
)

// An officeFile has the XML parts of a Word, Excel or PowerPoint file, by their path in lower case.
type officeFile map[string][]byte

// openOffice checks the size and the checksum of every XML part, so that a damaged file is never read in part.
func openOffice(content []byte) (officeFile, error) {
	// Office keeps an encrypted file in the container of its old formats.
	if bytes.HasPrefix(content, []byte("\xD0\xCF\x11\xE0")) {
		if bytes.Contains(content, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00")) {
			return nil, errPassword
		}
		return nil, errOldOffice
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, errDamaged
	}
	// Package zip fails on an entry that is longer than it says, so the stated sizes can be trusted.
	room := uint64(min(max(len(content)*maxRatio, smallUnpackedBytes), maxUnpackedBytes))
	for _, entry := range archive.File {
		if entry.UncompressedSize64 > room {
			return nil, errUnpacksTooLarge
		}
		room -= entry.UncompressedSize64
	}
	file := officeFile{}
	for _, entry := range archive.File {
		name := strings.ToLower(strings.ReplaceAll(entry.Name, `\`, "/"))
		if extension := path.Ext(name); extension == ".xml" || extension == ".rels" {
			if file[name], err = unpack(entry); err != nil {
				return nil, errDamaged
			}
		}
	}
	return file, nil
}

func unpack(entry *zip.File) ([]byte, error) {
	packed, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	part := bytes.NewBuffer(make([]byte, 0, entry.UncompressedSize64+bytes.MinRead))
	_, err = io.Copy(part, packed)
	return part.Bytes(), err
}

func (f officeFile) parse(name string) (*node, error) {
	decoder := xml.NewDecoder(bytes.NewReader(f[name]))
	decoder.CharsetReader = charset.NewReaderLabel
	root := &node{}
	if decoder.Decode(root) != nil {
		return nil, errDamaged
	}
	return root, nil
}

// A relation leads from one part to another. Its kind is the last word of its type, such as "header".
type relation struct{ id, kind, target string }

// relations takes "" for those of the file itself.
func (f officeFile) relations(from string) (found []relation) {
	dir, base := path.Split(from)
	list, _ := f.parse(dir + "_rels/" + base + ".rels") // A part need not have any.
	for r := range list.all("Relationship") {
		target := strings.ToLower(r.attr("Target"))
		if !path.IsAbs(target) {
			target = path.Join(dir, target)
		}
		found = append(found, relation{r.attr("Id"), path.Base(r.attr("Type")), strings.TrimPrefix(target, "/")})
	}
	return found
}

// related parses the parts of one kind that a part refers to.
func (f officeFile) related(from, kind string) (parts []*node, err error) {
	for _, r := range f.relations(from) {
		if r.kind == kind {
			part, err := f.parse(r.target)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// mainPart returns the path and the content of the part from which all others hang.
func (f officeFile) mainPart(rootElement string) (string, *node, error) {
	for _, r := range f.relations("") {
		if r.kind == "officeDocument" {
			if root, err := f.parse(r.target); err == nil && root.XMLName.Local == rootElement {
				return r.target, root, nil
			}
		}
	}
	return "", nil, errDamaged
}

// A node is an XML element. Its methods ignore namespaces, and treat nil as an empty element.
type node struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Children []*node    `xml:",any"`
	Text     string     `xml:",chardata"`
}

// child follows a path of names down, and returns nil if it ends early.
func (n *node) child(names ...string) *node {
	if len(names) == 0 || n == nil {
		return n
	}
	for _, child := range n.Children {
		if child.XMLName.Local == names[0] {
			return child.child(names[1:]...)
		}
	}
	return nil
}

// all yields the descendants with a name, without looking inside them.
func (n *node) all(name string) iter.Seq[*node] {
	return func(yield func(*node) bool) { n.find(name, yield) }
}

func (n *node) find(name string, yield func(*node) bool) bool {
	if n == nil {
		return true
	}
	for _, child := range n.Children {
		if matches := child.XMLName.Local == name; matches && !yield(child) || !matches && !child.find(name, yield) {
			return false
		}
	}
	return true
}

func (n *node) attr(name string) string {
	if n != nil {
		for _, attr := range n.Attrs {
			if attr.Name.Local == name {
				return attr.Value
			}
		}
	}
	return ""
}

// number is the attribute "val", or 0.
func (n *node) number() int {
	number, _ := strconv.Atoi(n.attr("val"))
	return number
}

// on reports whether a switch, such as the one that hides text, is there and not turned off.
func (n *node) on() bool {
	value := n.attr("val")
	return n != nil && value != "0" && value != "false" && value != "off"
}
