package document

import (
	"fmt"
	"strings"
)

func (c *collector) slides(content []byte) error {
	file, err := openOffice(content)
	if err != nil {
		return err
	}
	name, presentation, err := file.mainPart("presentation")
	if err != nil {
		return err
	}
	targets := map[string]string{}
	for _, r := range file.relations(name) {
		targets[r.id] = r.target
	}
	number := 0
	for slide := range presentation.child("sldIdLst").all("sldId") {
		number++
		section, err := readSlide(file, targets[relationID(slide)], number)
		if err == nil {
			err = c.add(section)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// relationID tells a slide's two attributes "id" apart: the one with a namespace leads to its part.
func relationID(slide *node) string {
	for _, attr := range slide.Attrs {
		if attr.Name.Local == "id" && attr.Name.Space != "" {
			return attr.Value
		}
	}
	return ""
}

func readSlide(file officeFile, name string, number int) (Section, error) {
	slide, err := file.parse(name)
	if err != nil {
		return Section{}, err
	}
	diagrams, err := file.related(name, "diagramData")
	if err != nil {
		return Section{}, err
	}
	section := Section{Title: fmt.Sprint("Slide ", number), Page: number, Text: officeText(slide, nil) + extraText(diagrams, nil)}
	if show := slide.attr("show"); show == "0" || show == "false" {
		section.Title += " (hidden)"
	}
	notes, err := file.related(name, "notesSlide")
	for shape := range (&node{Children: notes}).all("sp") {
		// The other placeholders of a notes page hold its number, its header and a picture of the slide.
		placeholder := shape.child("nvSpPr", "nvPr", "ph").attr("type")
		if text := officeText(shape, nil); (placeholder == "body" || placeholder == "") && strings.TrimSpace(text) != "" {
			section.Text += "Notes: " + text
		}
	}
	return section, err
}
