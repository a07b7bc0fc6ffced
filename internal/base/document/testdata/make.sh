#!/bin/sh
# Makes the test documents from sources/, and beside each the text that LibreOffice or pdftotext gives for it.
# On Debian it needs libreoffice-writer-nogui, libreoffice-calc-nogui, libreoffice-impress-nogui, texlive-latex-base,
# poppler-utils and qpdf, and the Python package msoffcrypto-tool.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
office() { soffice "-env:UserInstallation=file://$work/profile" --headless --convert-to "$@" >/dev/null; }

office docx sources/invoice.fodt sources/draft.fodt
office xlsx sources/orders.fods
office pptx sources/review.fodp
office pdf sources/invoice.fodt
pdflatex -interaction=batchmode -output-directory "$work" sources/report.tex >/dev/null
cp "$work/report.pdf" .

pdftotext -layout invoice.pdf invoice.pdf.txt
pdftotext report.pdf report.pdf.txt
office 'txt:Text (encoded):UTF8' --outdir "$work" invoice.docx
cp "$work/invoice.txt" invoice.docx.txt
# Every sheet, with tabs between the cells, in UTF-8, and with the values as they are shown.
office 'csv:Text - txt - csv (StarCalc):9,34,76,1,,0,false,true,true,false,false,-1' --outdir "$work" orders.xlsx
cat "$work/orders-Orders.csv" "$work/orders-Totals.csv" >orders.xlsx.txt
office pdf --outdir "$work" review.pptx
pdftotext -layout "$work/review.pdf" review.pptx.txt

qpdf --encrypt secret owner 256 -- report.pdf --pages . 2 -- password.pdf
msoffcrypto-tool -e -p secret orders.xlsx password.xlsx
