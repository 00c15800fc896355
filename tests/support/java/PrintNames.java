import java.io.PrintStream;
import java.net.InetAddress;
import javax.security.auth.x500.X500Principal;

/** Prints each subject or literal address of its input through the calls with which a broker names a client. */
public class PrintNames {
    public static void main(String[] arguments) throws Exception {
        PrintStream out = new PrintStream(System.out, true, "UTF-8");
        for (String line : new String(System.in.readAllBytes(), "UTF-8").split("\n")) {
            String[] words = line.split(" ", 2);
            if (words[0].equals("subject")) {
                // From its bytes, as a certificate carries it.
                out.println(new X500Principal(new X500Principal(words[1]).getEncoded()).getName());
            } else {
                out.println(InetAddress.getByName(words[1]).getHostAddress());
            }
        }
    }
}
