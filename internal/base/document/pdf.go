package document

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	// stampBytes is as much text as a scanner or a fax machine may print on a scan.
	stampBytes = 200
	// pagePixels is the longer side of a rendered page, which gives A4 about 170 dots an inch.
	pagePixels = 2000
)

func (c *collector) pdf(content []byte) error {
	file, err := openPDF(content)
	if err != nil {
		return err
	}
	defer file.Close()
	count, err := file.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file.document})
	if err != nil {
		return errDamaged
	}
	readable := false
	for number := 1; number <= count.PageCount; number++ {
		section, err := file.readPage(number)
		if err != nil {
			section = Section{Remark: "this page is damaged"}
		}
		readable = readable || err == nil
		section.Title, section.Page = fmt.Sprint("Page ", number), number
		if err := c.add(section); err != nil {
			return err
		}
	}
	if !readable {
		return errDamaged
	}
	return nil
}

func (f *pdfFile) readPage(number int) (Section, error) {
	page, err := f.loadPage(number)
	if err != nil {
		return Section{}, err
	}
	defer f.closePage(page)
	words, doubtful, err := f.words(page)
	if err != nil {
		return Section{}, err
	}
	section := Section{Text: layOut(words)}
	if doubtful {
		section.Remark, section.Picture = "this page's fonts do not say which letters they draw, so its text may be wrong", &Picture{Page: number}
	} else if len(oneLine(section.Text)) < stampBytes {
		var scanned bool
		if scanned, err = f.isPicture(page, strings.TrimSpace(section.Text) == ""); scanned {
			section.Remark, section.Picture = "this page is a scan or a picture, and the words in that are not stored as text", &Picture{Page: number}
		}
	}
	return section, err
}

// isPicture reports whether pictures cover much of a page. On a page without text, any drawing counts.
func (f *pdfFile) isPicture(page requests.Page, withoutText bool) (bool, error) {
	objects, err := f.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return false, err
	}
	if withoutText {
		return objects.Count > 0, nil
	}
	size, err := f.GetPageSize(&requests.GetPageSize{Page: page})
	if err != nil {
		return false, err
	}
	var covered float64
	for i := range objects.Count {
		object, err := f.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			return false, err
		}
		kind, err := f.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil {
			return false, err
		}
		if kind.Type != enums.FPDF_PAGEOBJ_IMAGE {
			continue
		}
		if at, err := f.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject}); err == nil {
			covered += float64((at.Right - at.Left) * (at.Top - at.Bottom))
		}
	}
	return covered > size.Width*size.Height/4, nil
}

func renderPage(content []byte, number int) ([]byte, error) {
	file, err := openPDF(content)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	page, err := file.loadPage(number)
	if err != nil {
		return nil, errDamaged
	}
	rendered, err := file.RenderPageInPixels(&requests.RenderPageInPixels{Page: page, Width: pagePixels, Height: pagePixels})
	if err != nil {
		return nil, errDamaged
	}
	defer rendered.Cleanup()
	// A page can be transparent, which a JPEG would show as black.
	drawn := rendered.Result.RenderedImage
	if pixels, ok := drawn.(*image.RGBA); ok && rendered.Result.HasTransparency {
		paper := image.NewRGBA(pixels.Rect)
		draw.Draw(paper, paper.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(paper, paper.Rect, (*image.NRGBA)(pixels), image.Point{}, draw.Over)
		drawn = paper
	}
	var picture bytes.Buffer
	err = jpeg.Encode(&picture, drawn, &jpeg.Options{Quality: 80})
	return picture.Bytes(), err
}
