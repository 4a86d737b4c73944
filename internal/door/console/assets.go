package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"sync"
)

//go:embed assets/*.css assets/*.js assets/*.svg
var assetFiles embed.FS

// assetVersion changes with any asset, so that browsers may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	entries, _ := assetFiles.ReadDir("assets") // embedded files cannot fail
	for _, entry := range entries {
		content, _ := assetFiles.ReadFile("assets/" + entry.Name())
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

// assetPath has the version as a folder, so that a script's imports get it too.
func assetPath(name string) string { return "/assets/" + assetVersion() + "/" + name }

// assetTypes are named here, since a system's own table may call a script text/plain.
var assetTypes = map[string]string{
	".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	w.Header().Set("Content-Type", assetTypes[path.Ext(name)])
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.PathValue("version") == assetVersion() { // during an upgrade, another node may have made the page
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assetFiles, "assets/"+name)
}
