// Serves HTTP on every address and on a unix socket, to many clients at once.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ask(network, address string) string {
	listener := must(net.Listen(network, address))
	defer listener.Close()
	go http.Serve(listener, http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		io.WriteString(reply, network)
	}))
	dial := func(_, _ string) (net.Conn, error) { return net.Dial(network, listener.Addr().String()) }
	client := http.Client{Transport: &http.Transport{Dial: dial, DisableKeepAlives: true}}
	get := func() string { return string(must(io.ReadAll(must(client.Get("http://server/")).Body))) }
	var clients sync.WaitGroup
	for i := 0; i < 100; i++ {
		clients.Add(1)
		go func() { defer clients.Done(); get() }()
	}
	clients.Wait()
	return get()
}

func main() {
	fmt.Println(ask("tcp", ":0"), ask("unix", os.TempDir()+"/socket"))
}
