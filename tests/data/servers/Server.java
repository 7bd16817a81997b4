import com.sun.net.httpserver.HttpServer;
import java.net.*;
import java.net.http.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;

/** Finds the loopback among the interfaces, as Gradle does, and serves there and on a unix socket. */
public class Server {
  public static void main(String[] arguments) throws Exception {
    InetAddress own =
        NetworkInterface.networkInterfaces()
            .flatMap(NetworkInterface::inetAddresses)
            .filter(address -> address.isLoopbackAddress() && address instanceof Inet4Address)
            .findFirst()
            .get();
    new DatagramSocket().close();
    HttpServer server = HttpServer.create(new InetSocketAddress(0), 0);
    server.createContext("/", exchange -> {
      exchange.sendResponseHeaders(200, 3);
      exchange.getResponseBody().write("tcp".getBytes());
      exchange.close();
    });
    server.start();
    URI place = URI.create("http://" + own.getHostAddress() + ":" + server.getAddress().getPort());
    String first =
        HttpClient.newHttpClient()
            .send(HttpRequest.newBuilder(place).build(), HttpResponse.BodyHandlers.ofString())
            .body();
    server.stop(0);

    ServerSocketChannel local = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    local.bind(UnixDomainSocketAddress.of(System.getProperty("java.io.tmpdir") + "/socket"));
    SocketChannel.open(local.getLocalAddress()).write(ByteBuffer.wrap("unix".getBytes()));
    ByteBuffer second = ByteBuffer.allocate(4);
    local.accept().read(second);
    System.out.println(first + " " + new String(second.array()));
  }
}
