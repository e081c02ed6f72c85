import static java.nio.charset.StandardCharsets.UTF_8;

import groovyjarjarantlr4.v4.runtime.CharStreams;
import groovyjarjarantlr4.v4.runtime.Token;
import java.io.IOException;
import org.apache.groovy.parser.antlr4.GroovyLangLexer;

/** Reads NUL-separated sources, and prints a line for each: where its comments start and end. */
class GroovyComments {
  public static void main(String[] arguments) throws IOException {
    for (String source : new String(System.in.readAllBytes(), UTF_8).split("\0", -1)) {
      StringBuilder line = new StringBuilder();
      GroovyLangLexer lexer = new GroovyLangLexer(CharStreams.fromString(source));
      lexer.removeErrorListeners();
      try {
        for (Token token : lexer.getAllTokens()) {
          if (token.getType() == GroovyLangLexer.NL && token.getText().startsWith("/")) {
            line.append(token.getStartIndex()).append(' ');
            line.append(token.getStopIndex() + 1).append(' ');
          }
        }
      } catch (RuntimeException | AssertionError refused) {
        line.append("error");
      }
      System.out.println(line);
    }
  }
}
