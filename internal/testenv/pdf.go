package testenv

import (
	"fmt"
	"strings"
)

// PDF makes a document with a line of ASCII, without brackets, on each page.
func PDF(pages ...string) string {
	drawings := make([]string, len(pages))
	for i, text := range pages {
		drawings[i] = "BT /F 12 Tf 72 700 Td (" + text + ") Tj ET"
	}
	return DrawnPDF(drawings...)
}

// Scan draws a dark picture over the lower half of a page.
const Scan = "q 612 0 0 396 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 20> EI Q"

// DrawnPDF makes a document from the drawing commands of each page. The font /F is Helvetica.
func DrawnPDF(drawings ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids string
	for _, content := range drawings {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(drawings))
	var file, index strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", &file, len(objects)+1, &index, file.Len())
}
