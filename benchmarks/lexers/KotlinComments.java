import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import org.jetbrains.kotlin.lexer.KotlinLexer;
import org.jetbrains.kotlin.lexer.KtTokens;

/** Reads NUL-separated sources, and prints a line for each: where its comments start and end. */
class KotlinComments {
  public static void main(String[] arguments) throws IOException {
    for (String source : new String(System.in.readAllBytes(), UTF_8).split("\0", -1)) {
      StringBuilder line = new StringBuilder();
      KotlinLexer lexer = new KotlinLexer();
      for (lexer.start(source); lexer.getTokenType() != null; lexer.advance()) {
        if (KtTokens.COMMENTS.contains(lexer.getTokenType())
            && lexer.getTokenType() != KtTokens.SHEBANG_COMMENT) {
          line.append(source.codePointCount(0, lexer.getTokenStart())).append(' ');
          line.append(source.codePointCount(0, lexer.getTokenEnd())).append(' ');
        }
      }
      System.out.println(line);
    }
  }
}
