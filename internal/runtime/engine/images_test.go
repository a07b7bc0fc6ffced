package engine

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
)

func TestAToolsPicturesAreShownAndTheirBase64IsNot(t *testing.T) {
	photo := func(pixel string) []byte { return []byte("\xff\xd8\xff" + strings.Repeat(pixel, 70)) }
	first, second := base64.StdEncoding.EncodeToString(photo("a")), base64.StdEncoding.EncodeToString(photo("b"))
	token := strings.Repeat("c2VlZHM", 20)
	r := newRig(t, beds("tools: { allow: [camera] }", ""))
	r.tool("camera", func(context.Context, ToolCall) (string, error) {
		return fmt.Sprintf(`data:image/jpeg;base64,%s {"again":"%s","wrapped":"%s\n%s","token":"%s"}`,
			first, strings.ReplaceAll(first, "/", `\/`), second[:76], second[76:], token), nil
	})
	for _, images := range []*Images{DefaultImages(), nil} {
		r.config.Images = images
		r.send(do("camera {}"), say(""))
		r.has(texts(r.requests[1]), `{"again":"[image, saved as large_tool_results/image-`, `.jpeg]","token":"`+token, "!base64", "!YWFh", "!YmJi")
		var shown, want []model.Image
		for _, message := range r.requests[1].Messages {
			shown = append(shown, message.Images...)
		}
		if images != nil {
			want = []model.Image{{MediaType: "image/jpeg", Data: photo("a")}, {MediaType: "image/jpeg", Data: photo("b")}}
		}
		r.same(shown, want)
	}
}
