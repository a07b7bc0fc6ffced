package value

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

func FuzzUnmarshalStoredAgreesWithUnmarshal(f *testing.F) {
	type stored struct {
		Text  string          `json:"text"`
		Count *int64          `json:"count"`
		Cost  float64         `json:"cost"`
		At    time.Time       `json:"at"`
		Raw   json.RawMessage `json:"raw"`
		Sum   json.Number     `json:"sum"`
		Value any             `json:"value"`
		Args  map[string]any  `json:"args"`
		Parts []stored        `json:"parts"`
	}
	for _, text := range []string{
		`{"value":12345678901234567890.10,"args":{"id":9007199254740993,"none":null,"list":[1e2,{"a":-0}]},"count":9007199254740993}`,
		`{"text":"é \ud83d\ude00 \ud83d <","raw":{"a":1,"a":2},"at":"2030-01-02T03:04:05.678Z","cost":0.00014}`,
		"{\"text\":\"\xff\",\"raw\":\"\xff\",\"args\":{\"\xff\":\"\xff\"}}",
		`{"raw":null,"value":null,"args":null,"parts":null,"count":null}`,
		`{"args":{},"parts":[],"unknown":[1]}`,
		`{"parts":[{"Text":"a"},{"value":"b"}]}`,
		`{"sum":12345678901234567890.10}`, `{"sum":"1e2"}`, `{"sum":"many"}`, `{"sum":null}`,
		`{"count":1.5}`, `{"text":"a"} {}`, `{"text":`, ``,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want stored
		err, wantErr := UnmarshalStored(data, &got), Unmarshal(data, &want)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, %v\nwant %#v, %v", got, err, want, wantErr)
		}
	})
}
