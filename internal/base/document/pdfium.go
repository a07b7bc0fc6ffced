package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// pdfiumPool compiles PDFium on first use. That takes seconds, so the machine code is also kept in the user's cache folder.
var pdfiumPool = sync.OnceValues(func() (pdfium.Pool, error) {
	tellHost(reply{Phase: compiling})
	defer tellHost(reply{Phase: reading})
	if dir := os.Getenv(cacheVariable); dir != "" {
		if pool, err := compileCached(dir); err == nil {
			return pool, nil
		}
	}
	return compilePDFium(nil) // The folder may be missing, read-only or full.
})

func compileCached(dir string) (pdfium.Pool, error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, err
	}
	// Workers that start together wait for the first one's result. Without the lock they only do the same work.
	ctx, cancel := context.WithTimeout(context.Background(), startTime/2)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "pdfium.lock"))
	_, _ = lock.TryLockContext(ctx, 20*time.Millisecond)
	defer lock.Close()
	return compilePDFium(cache)
}

func compilePDFium(cache wazero.CompilationCache) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), min(runtime.NumCPU(), 4)),
		MaxTotal: 1,
		// By default PDFium would see every file of the machine.
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().WithCompilationCache(cache).
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling),
	})
}

// A pdfFile is a document in an instance of PDFium that has seen no other.
type pdfFile struct {
	pdfium.Pdfium
	document references.FPDF_DOCUMENT
}

// openPDF returns a file that the caller must close.
func openPDF(content []byte) (*pdfFile, error) {
	pool, err := pdfiumPool()
	if err != nil {
		return nil, fmt.Errorf("PDFium did not start: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return nil, fmt.Errorf("PDFium did not start: %w", err)
	}
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &content})
	if err == nil {
		return &pdfFile{instance, opened.Document}, nil
	}
	_ = instance.Close()
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		return nil, errPassword
	}
	return nil, errDamaged
}

// loadPage draws the values of form fields into the page, where its text and its picture then have them.
// The caller must close the page.
func (f *pdfFile) loadPage(number int) (requests.Page, error) {
	page, err := f.loadBarePage(number)
	if err != nil {
		return page, err
	}
	annotations, err := f.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil || annotations.Count == 0 {
		return page, err
	}
	if _, err := f.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page, Usage: requests.FPDFPage_FlattenUsageNormalDisplay}); err != nil {
		return page, err
	}
	f.closePage(page)
	return f.loadBarePage(number)
}

func (f *pdfFile) loadBarePage(number int) (requests.Page, error) {
	loaded, err := f.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: f.document, Index: number - 1})
	if err != nil {
		return requests.Page{}, err
	}
	return requests.Page{ByReference: &loaded.Page}, nil
}

func (f *pdfFile) closePage(page requests.Page) {
	_, _ = f.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: *page.ByReference})
}
