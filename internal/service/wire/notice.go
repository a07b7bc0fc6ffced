package wire

// A Notice is a warning, or a reason why something is blocked.
type Notice struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}
