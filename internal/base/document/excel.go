package document

import (
	"bytes"
	"strings"

	"github.com/xuri/excelize/v2"
)

func (c *collector) excel(content []byte) error {
	file, err := openOffice(content)
	if err != nil {
		return err
	}
	_, workbook, err := file.mainPart("workbook")
	if err != nil {
		return err
	}
	calculate := calculationFor(file, workbook)
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{
		// With equal limits nothing is unpacked to a temporary file, which a killed worker would leave behind.
		UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes,
		// Excel shows this format by the reader's country, so it gets the one spelling that nobody misreads.
		ShortDatePattern: "yyyy-mm-dd",
	})
	if err != nil {
		return errDamaged
	}
	defer book.Close()
	for _, sheet := range book.GetSheetList() {
		section := Section{Title: "Sheet " + sheet}
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			section.Title += " (hidden)"
		}
		if section.Text, err = sheetText(book, sheet, calculate); err != nil {
			return errDamaged
		}
		if err := c.add(section); err != nil {
			return err
		}
	}
	return nil
}

// A calculation says which formulas have to be worked out, because the program that wrote them left that to Excel.
type calculation int

const (
	noFormulas calculation = iota
	formulasWithoutValue
	allFormulas
)

func calculationFor(file officeFile, workbook *node) calculation {
	sign, needed := "</f></c>", formulasWithoutValue
	if onLoad := workbook.child("calcPr").attr("fullCalcOnLoad"); onLoad == "1" || onLoad == "true" {
		sign, needed = "</f>", allFormulas
	}
	for _, part := range file {
		if bytes.Contains(part, []byte(sign)) {
			return needed
		}
	}
	return noFormulas
}

// sheetText gives a line for each row, with the values as their number formats show them.
func sheetText(book *excelize.File, sheet string, calculate calculation) (string, error) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for row := 1; rows.Next() && text.Len() <= maxTextBytes; row++ {
		hidden := rows.GetRowOpts().Hidden
		cells, err := rows.Columns()
		if err != nil {
			return "", err
		}
		if calculate != noFormulas {
			calculateRow(book, sheet, row, cells, calculate)
		}
		if hidden && len(cells) > 0 {
			cells = append(cells, "[hidden row]")
		}
		text.WriteString(tableRow(cells))
	}
	return text.String(), rows.Close()
}

// calculateRow shows the formula itself where it cannot work out a value that the file does not have either.
func calculateRow(book *excelize.File, sheet string, row int, cells []string, calculate calculation) {
	for i, stored := range cells {
		if stored != "" && calculate != allFormulas {
			continue
		}
		name, _ := excelize.CoordinatesToCellName(i+1, row) // The cell was read from there.
		formula, err := book.GetCellFormula(sheet, name)
		if err != nil || formula == "" {
			continue
		}
		if value, err := book.CalcCellValue(sheet, name); err == nil {
			cells[i] = value
		} else if stored == "" || stored == "0" {
			cells[i] = "=" + strings.TrimPrefix(formula, "=")
		}
	}
}
