package decisions

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/archmax/archmax/internal/base/document"
	"github.com/archmax/archmax/internal/service/content"
)

const maxPreviewBytes = 128 << 10

// An EvidencePreview is the text of a piece of evidence.
type EvidencePreview struct {
	Text      string `json:"text"`
	CutOff    bool   `json:"cutOff,omitempty" doc:"The text is only the first 128 KiB."`
	Converted bool   `json:"converted,omitempty" doc:"The file is a document, whose layout and pictures the text does not have."`
	Reason    string `json:"reason,omitempty" doc:"Why the file gives no text."`
}

// PreviewEvidence returns the text of a file that [Service.OpenEvidence] opens.
func (s *Service) PreviewEvidence(ctx context.Context, ref *content.EnvironmentRef, name string, seq int, path string) (EvidencePreview, error) {
	file, err := s.OpenEvidence(ctx, ref, name, seq, path)
	if err != nil {
		return EvidencePreview{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, document.MaxBytes+1))
	if err != nil {
		return EvidencePreview{}, err
	}
	if document.FormatOf(path) == document.HTML {
		path += ".txt" // Whoever approves a page must also see its links and what it hides.
	}
	read, err := document.Read(ctx, path, data)
	if err != nil {
		return EvidencePreview{Reason: fmt.Sprintf("It cannot be shown: %v.", err)}, ctx.Err()
	}
	text := read.String()
	return EvidencePreview{
		Text: strings.ToValidUTF8(text[:min(len(text), maxPreviewBytes)], ""), CutOff: len(text) > maxPreviewBytes,
		Converted: document.FormatOf(path) != document.Plain,
	}, nil
}
